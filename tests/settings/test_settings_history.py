import re


def test_the_card_tells_the_settings_that_the_pages_were_gathered_under(crawler, site):
    def card():
        crawler.ask("export", "-o", str(crawler.home / "out.jsonl"), "--force")
        return (crawler.home / "out-jsonl.card.md").read_text()

    site.tree(6)
    crawler.crawl(site.url(), MaxPages=3)
    crawler.resume(Dedup="exact")  # fetches nothing
    crawler.configure(KeepReserved="on", Dedup="off")
    assert "| Dedup | near |" in card() and "| KeepReserved | off |" in card()

    crawler.resume(MaxPages=None)
    crawler.config.unlink()
    assert re.search(r"\| Dedup \| near; from \S+: off \|", card())
    assert re.search(r"\| KeepReserved \| off; from \S+: on \|", card()) and "| Quality | on |" in card()
