"""Tells a `sid` that names a visitor's session from one that selects an article, by the links of one page."""

from collections import Counter

from corpusmith.core.urls import sid_of, without_session


def without_session_ids(urls: list[str], found_on: str) -> list[str]:
    """Distinct URLs in normal form, as the page at `found_on` has them, less any `sid` that names a session."""
    if "sid=" not in " ".join(urls).lower():
        return urls
    sids = {url: sid for url in urls if (sid := sid_of(url))}
    own_sid, own_script = sid_of(found_on), without_session(found_on)
    # An article links to other articles, and passes its own id on to its further pages and its print view.
    siblings = {url for url in sids if own_sid and without_session(url) == own_script}
    others = {url: sid for url, sid in sids.items() if url not in siblings and sid != own_sid}
    links_home = any(sids[url] == own_sid and _is_index(without_session(url)) for url in sids.keys() - siblings)
    if links_home or _are_of_session(others, {sids[url] for url in siblings}):
        return list(dict.fromkeys(map(without_session, urls)))
    return urls


def _are_of_session(sids: dict[str, str], of_siblings: set[str]) -> bool:
    """A session's id is the same on links to different pages, and an article's differs between links to one script."""
    scripts = set(map(without_session, sids))
    if not sids or len(scripts) < len(sids):
        return False
    [(commonest, links)] = Counter(sids.values()).most_common(1)
    # An id that selects anything is a script's only parameter, also where an article links to its comments.
    if not any("?" in script or _is_index(script) for script in scripts):
        return False
    return links > len(sids) / 2 if len(sids) > 1 else commonest not in of_siblings


def _is_index(url: str) -> bool:
    return url.endswith(("/", "/index.php"))
