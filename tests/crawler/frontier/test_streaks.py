"""A streak of like answers, while the scheduler gives its host back and takes it again."""

import json

from corpusmith.core.outcomes import Outcome
from corpusmith.core.visits import ClaimedHost, Link, Visit
from corpusmith.crawler.frontier.host_records import HostRecords
from corpusmith.crawler.frontier.host_robots import RobotsPolicy
from corpusmith.crawler.frontier.signatures import signature_of
from corpusmith.fetch.politeness import Politeness
from corpusmith.settings.model import Settings


def claimed(memory=""):
    settings = Settings(TargetPath="corpus")
    records = HostRecords(settings, Politeness(1, 0, 1), RobotsPolicy(settings, None, None, None, 0), 0)
    return records.make_host(ClaimedHost(1, "a.test", 0, 0, 0, memory, False), 0)


def answer(number, outcome, text_hash=b""):
    visit = Visit(Link(number, 1, f"http://a.test/{number}", 1, 0, 0, 0), outcome)
    return visit._replace(signature=signature_of(visit.link.url, outcome, "", text_hash=text_hash))


def test_a_host_that_leaves_after_each_answer_still_gets_its_streak_back():
    memory = ""
    for visit in [
        answer(0, Outcome.STORED, text_hash=b"a text"),
        *(answer(number, "http-404") for number in range(1, 6)),
    ]:
        host = claimed(memory)
        assert not host.health.streak_to_probe()
        assert [*host.health.add(visit), *host.health.take_doubtful(), *host.health.stop_holding()] == [visit]
        memory = host.release().memory

    health = claimed(memory).health
    streak = health.streak_to_probe()
    assert [found.url for found in streak.committed] == [f"http://a.test/{number}" for number in range(1, 6)]
    assert [canary.url for canary in health.canaries_for(streak)] == ["http://a.test/0"]


def test_the_last_good_page_that_the_release_saved_is_a_canary():
    health = claimed(json.dumps({"health": [2, 0, "http://a.test/good"]})).health
    assert [canary.url for canary in health.canaries] == ["http://a.test/good"]


def test_all_urls_of_a_long_streak_are_saved():
    host = claimed()
    for number in range(60):
        host.health.add(answer(number, "http-404"))
    host.health.stop_holding()
    health = claimed(host.release().memory).health
    assert len(health.end_as_outage(health.streak_to_probe())) == 60
