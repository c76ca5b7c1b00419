import pytest

from annotation.formats.tables import frame

ROWS = "".join(f"{n},w{n % 3},é {n % 2}\n" for n in range(60))
HEADER = "item,worker,label\n"


def both_ways(tmp_path, monkeypatch, text):
    (tmp_path / "votes.csv").write_bytes(text.encode())
    results = []
    for size in (0, 10**9):
        monkeypatch.setattr(frame, "BULK_BYTES", size)
        found = frame.read_frame(tmp_path / "votes.csv", ["item", "worker", "label"])
        results.append((found.cells.to_dicts(), found.lines.to_list(), found.has_header, found.rejected))
    return results


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        ROWS,
        "\ufeff" + (HEADER + ROWS).replace("\n", "\r\n").replace(",", ";"),
        "A title\n\n" + HEADER + ROWS,
    ],
)
def test_bulk_reading_equals_reading_by_row(tmp_path, monkeypatch, text):
    bulk, by_row = both_ways(tmp_path, monkeypatch, text)
    assert bulk == by_row
    assert len(bulk[0]) == 60


@pytest.mark.parametrize(
    "odd",
    [
        "",
        ",,",
        " , ,",
        "1,w",
        "1,w,x,y",
        "1,w,x,",
        '1,w,"x,y"',
        "1,w,'=x",
        "1,w,don't",
        "1,w,x\r2,w,y",
        HEADER[:-1],
    ],
)
def test_an_odd_row_reads_the_same_in_bulk(tmp_path, monkeypatch, odd):
    bulk, by_row = both_ways(tmp_path, monkeypatch, f"{HEADER}{ROWS}{odd}\n{ROWS}")
    assert bulk == by_row
