import pytest

from tests.fetch.fetching import NXDOMAIN, SERVFAIL, failure_of, fetcher_in, get


@pytest.mark.parametrize("has_wildcard", [False, True])
@pytest.mark.parametrize("dead", ["dead.cz", "www"])
async def test_a_search_domain_has_no_say(site, has_wildcard, dead):
    site.page()

    def zone(name):
        if name.endswith(".office.test"):
            return [site.address] if has_wildcard else SERVFAIL
        return [site.address] if name == "alive.cz" else NXDOMAIN

    async with fetcher_in(zone) as fetcher:
        assert (await get(fetcher, f"http://alive.cz:{site.port}/")).status == 200
        error = await failure_of(fetcher, f"http://{dead}:{site.port}/")
        assert error.outcome == "dns-error"
        assert not await fetcher.outages.is_our_fault(error, dead)


@pytest.mark.parametrize(("failing", "is_ours"), [(".sk", False), (".com", False), ("", True)])
async def test_one_failing_top_level_domain_is_no_outage(failing, is_ours):
    host = f"a{failing or '.cz'}"
    async with fetcher_in(lambda name: SERVFAIL if name.endswith(failing) else NXDOMAIN) as fetcher:
        error = await failure_of(fetcher, f"http://{host}/")
        assert error.outcome == "dns-error"
        assert await fetcher.outages.is_our_fault(error, host) is is_ours
