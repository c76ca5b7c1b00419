from tests.marked_project import _built, marked  # noqa: F401
