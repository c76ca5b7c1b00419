import pytest
from django.urls import reverse

from annotation.datasets.sample import sample_rows
from tests.building import import_rows, work_off
from tests.stand_in import stand_in


@pytest.fixture
def dataset(project):
    return import_rows(project, sample_rows(per_theme=8))


@pytest.fixture
def server(dataset):
    """It gives every post its imported label."""
    with stand_in() as server:
        server.truth = {text.strip(): label for text, label in dataset.current.frame["text", "label"].rows()}
        server.answer = server.rightly = lambda call: server.truth.get(call.post, "weather")
        yield server


class Bench:
    """The owner, at the language model's pages."""

    def __init__(self, client, dataset, server):
        self.client, self.dataset, self.server = client, dataset, server
        self.labels = "\n".join(dataset.gold_sets.get().labels)

    def post(self, name, /, *args, **data):
        return self.client.post(reverse(name, args=[self.dataset.pk, *args]), data)

    def agree(self):
        self.post("llm_consent", address=self.server.address)

    def write(self, **form):
        if not self.dataset.project.codebooks.exists():
            self.post("codebook_new", name="Themes", labels=self.labels)
        codebook = self.dataset.project.codebooks.get()
        question = f"{codebook.pk}-{codebook.latest.scheme.asked[0].id}"
        usual = {"model": "small", "temperature": 0, "longest_answer": 20, "longest_post": 4000}
        response = self.post("prompt_new", question=question, **usual | form)
        assert response.status_code == 302, response.context["form"].errors
        return self.dataset.prompts.first()

    def ask(self, prompt, purpose="trial", size=6, cap=10**7, **form):
        """Gives the job's row once it has ended, or None if none was started."""
        self.post("prompt_ask", prompt.pk, purpose=purpose, size=size, cap=cap, **form)
        return prompt.askings.first() if work_off() else None


@pytest.fixture
def bench(owner, dataset, server):
    bench = Bench(owner, dataset, server)
    bench.agree()
    return bench
