"""A streak of like answers, while the scheduler gives its host back and takes it again."""

import json

from corpusmith.core.outcomes import Outcome
from corpusmith.core.visits import ClaimedHost, Link, Visit
from corpusmith.crawler.frontier.host_records import HostRecords
from corpusmith.crawler.frontier.host_robots import RobotsCache
from corpusmith.crawler.frontier.likeness import likeness_of
from corpusmith.fetch.politeness import Politeness
from corpusmith.settings.model import Settings


def claimed(memory=""):
    records = HostRecords(Settings(TargetPath="corpus"), Politeness(1, 0, 1), RobotsCache(None, None, None, 1, 0), 0)
    return records, records.make_host(ClaimedHost(1, "a.test", 0, 0, 0, memory, False), 0)


def answer(number, outcome, gist=b""):
    visit = Visit(Link(number, 1, f"http://a.test/{number}", 1, 0, 0, 0), outcome)
    return visit._replace(likeness=likeness_of(visit, gist=gist))


def test_a_host_that_leaves_after_each_answer_still_gets_its_streak_back():
    memory = ""
    for visit in [answer(0, Outcome.STORED, gist=b"a text"), *(answer(number, "http-404") for number in range(1, 6))]:
        records, host = claimed(memory)
        assert not host.health.suspect()
        assert [*host.health.add(visit), *host.health.postpone(), *host.health.give_up_holding()] == [visit]
        memory = records.release(host).memory

    health = claimed(memory)[1].health
    streak = health.suspect()
    assert [found.url for found in streak.committed] == [f"http://a.test/{number}" for number in range(1, 6)]
    assert [canary.url for canary in health.canaries_for(streak)] == ["http://a.test/0"]


def test_the_last_good_page_that_the_release_saved_is_a_canary():
    health = claimed(json.dumps({"health": [2, 0, "http://a.test/good"]}))[1].health
    assert [canary.url for canary in health.canaries] == ["http://a.test/good"]


def test_all_urls_of_a_long_streak_are_saved():
    records, host = claimed()
    for number in range(60):
        host.health.add(answer(number, "http-404"))
    host.health.give_up_holding()
    health = claimed(records.release(host).memory)[1].health
    assert len(health.convict(health.suspect())) == 60
