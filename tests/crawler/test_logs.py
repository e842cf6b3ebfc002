import logging

from corpusmith.crawler import logs


def test_the_log_rotates_and_keeps_a_bounded_number_of_files(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "_LOG_BYTES", 1000)
    with logs.logging_to(tmp_path / "corpusmith.log"):
        for number in range(1000):
            logging.getLogger("corpusmith.test").info("line %d", number)

    sizes = [path.stat().st_size for path in tmp_path.iterdir()]
    assert 1 < len(sizes) < 10 and max(sizes) <= 1000
    assert (tmp_path / "corpusmith.log").read_text().endswith("Z line 999\n")
