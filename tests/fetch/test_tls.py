"""Servers that browsers accept, and some that they do not."""

import asyncio
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from typing import NamedTuple

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs7

from corpusmith.fetch.tls import MissingIssuerError, Trust
from tests.fetch.fetching import failure_of, get, open_fetcher
from tests.support.network import pipe
from tests.support.web import Reply, Site, redirect

ADDRESS = "127.1.9.9"
CA_ISSUERS = x509.AuthorityInformationAccessOID.CA_ISSUERS


class Issued(NamedTuple):
    certificate: x509.Certificate
    key: object

    def bytes(self, encoding=Encoding.DER):
        return self.certificate.public_bytes(encoding)


def issue(name, by=None, *, issuer_at=None, is_ca=True, key=None, issuer_name=None, days=1):
    """With no key identifiers, like old roots."""
    key, now = key or ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    issuer = by.certificate.subject if by else x509.Name.from_rfc4514_string(f"CN={issuer_name or name}")
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), now - timedelta(9), now + timedelta(days)
    ).add_extension(x509.BasicConstraints(is_ca, None), critical=True)
    if name[0].isdigit():
        builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(name))]), critical=False)
    if issuer_at:
        access = x509.AccessDescription(CA_ISSUERS, x509.UniformResourceIdentifier(issuer_at))
        builder = builder.add_extension(x509.AuthorityInformationAccess([access]), critical=False)
    return Issued(builder.sign(by.key if by else key, SHA256()), key)


def leaf(by, issuer_at=None, name=ADDRESS, **details):
    return issue(name, by, issuer_at=issuer_at, is_ca=False, **details)


@pytest.fixture
def root(tmp_path, monkeypatch):
    trusted = issue("Root")
    (tmp_path / "root.pem").write_bytes(trusted.bytes(Encoding.PEM))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.pem"))
    return trusted


@pytest.fixture
def serve(web, tmp_path):
    def start(*chain, ciphers=None):
        key = chain[0].key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (file := tmp_path / "server.pem").write_bytes(key + b"".join(part.bytes(Encoding.PEM) for part in chain))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file)
        if ciphers:
            context.maximum_version = ssl.TLSVersion.TLSv1_2
            context.set_ciphers(ciphers)
        web.sites.append(Site(ADDRESS, 0, None, context))
        return web.sites[-1].page()

    return start


async def test_a_root_without_a_key_identifier_is_trusted(root, serve):
    async with open_fetcher() as fetcher:
        assert (await get(fetcher, serve(leaf(root)))).status == 200


@pytest.mark.parametrize("cipher", ["AES128-GCM-SHA256", "AES256-SHA", "ECDHE-RSA-AES128-SHA"])
async def test_old_ciphers_are_spoken_and_the_certificate_is_still_checked(root, serve, cipher):
    key = rsa.generate_private_key(65537, 2048)
    async with open_fetcher() as fetcher:
        assert (await get(fetcher, serve(leaf(root, key=key), ciphers=cipher))).status == 200
        assert (await failure_of(fetcher, serve(leaf(issue("Other"), key=key), ciphers=cipher))).outcome == "tls-error"


@pytest.mark.parametrize("form", ["der", "pem", "pkcs7"])
async def test_a_missing_intermediate_is_fetched_once_for_all_its_hosts(root, serve, site, form):
    middle = issue("Middle", root)
    bundle = pkcs7.serialize_certificates([root.certificate, middle.certificate], Encoding.DER)
    site["/ca"] = redirect("/file")
    site["/file"] = Reply({"der": middle.bytes(), "pem": middle.bytes(Encoding.PEM), "pkcs7": bundle}[form])
    urls = [serve(leaf(middle, site.url("/ca"))) for _ in range(3)]
    async with open_fetcher() as fetcher:
        assert [page.status for page in await asyncio.gather(*(get(fetcher, url) for url in urls * 2))] == [200] * 6
    assert site.paths == ["/ca", "/file"]


async def test_a_request_that_failed_while_another_completed_the_chain_goes_on(root):
    middle, trust, error = issue("Middle", root), Trust(), MissingIssuerError()
    error.sent = [leaf(middle, "http://ca.test/").bytes(Encoding.PEM).decode()]
    error.checked_by = trust.context_for("https://a.test")
    for _ in range(2):
        await trust.add_issuer("https://a.test", error, lambda _: asyncio.sleep(0, middle.bytes()))
    assert middle.bytes() in trust.context_for("https://a.test").get_ca_certs(binary_form=True)


def test_a_crawl_completes_a_chain_whichever_of_its_parts_are_missing(root, serve, site, crawler, tmp_path):
    upper = issue("Upper", root)
    lower = issue("Lower", upper, issuer_at=site.url("/upper"))
    site["/upper"], site["/lower"] = Reply(upper.bytes()), Reply(lower.bytes())
    own = leaf(lower, site.url("/lower"))
    urls = [serve(own), serve(own, lower), serve(own, upper), serve(own, issue("Stale", root), root)]
    crawler.environment["SSL_CERT_FILE"] = str(tmp_path / "root.pem")
    crawler.crawl(*urls, AllowNetwork=site.address)
    assert sorted(crawler.stored()) == sorted(urls)


async def test_nothing_that_is_downloaded_becomes_a_root_or_spoils_another_host(root, serve, site):
    middle, stranger = issue("Middle", root), issue("Stranger")
    site["/stranger"] = Reply(stranger.bytes())
    issuers = {
        "own root": stranger,
        "own root, spelled two ways": issue("own  root", issuer_name="OWN ROOT"),
        "under an own root": issue("Under", stranger, issuer_at=site.url("/stranger")),
        "forged": issue("Middle", issue("Root")),
        "no authority": issue("Site", root, is_ca=False),
        "expired": issue("Old", root, days=-1),
    }
    async with open_fetcher() as fetcher:
        for number, (name, issuer) in enumerate(issuers.items()):
            site[f"/{number}"] = Reply(issuer.bytes())
            url = serve(leaf(issuer, site.url(f"/{number}")))
            assert (await failure_of(fetcher, url)).outcome == "tls-error", name
            assert site.hits(f"/{number}")
        site["/middle"] = Reply(middle.bytes())
        misnamed = serve(leaf(middle, site.url("/middle"), name="127.1.0.1"))
        assert "mismatch" in (await failure_of(fetcher, misnamed)).detail
        assert (await get(fetcher, serve(leaf(middle, site.url("/middle"))))).status == 200
        assert (await get(fetcher, serve(leaf(middle), middle))).status == 200


async def test_the_download_obeys_the_address_rule_and_the_limits(root, serve, web, site):
    middle, private = issue("Middle", root), web.site("127.2.0.1")
    private["/"] = Reply(middle.bytes())
    site.routes |= {"/away": redirect(private.url()), "/loop": redirect("/loop"), "/junk": "<html>"}
    site.routes |= {"/large": Reply(bytes(10**6)), "/silent": web.silence}
    causes = {"/away": "non-public-address", "/loop": "bad-redirect", "/junk": "not from a trusted", "/gone": "404"}
    causes |= {"/large": "too-large", "/silent": "timeout"}
    async with open_fetcher(timeout=1) as fetcher:
        for place, cause in [(private.url(), "non-public"), *((site.url(path), why) for path, why in causes.items())]:
            error = await failure_of(fetcher, serve(leaf(middle, place)))
            assert (
                error.outcome == ("connection-error" if cause == "timeout" else "tls-error") and cause in error.detail
            )
    assert not private.log


async def test_the_download_goes_through_the_proxy(root, serve, web, site, monkeypatch):
    middle, proxy = issue("Middle", root), web.site()
    proxy[site.url("/ca")] = Reply(middle.bytes())
    url, tunnelled = serve(leaf(middle, site.url("/ca"))), []

    async def tunnel(reader, writer):
        tunnelled.append(target := (await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
        far_reader, far_writer = await asyncio.open_connection(*target.split(":"))
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer), return_exceptions=True)

    server = await asyncio.start_server(tunnel, "127.0.0.1")
    monkeypatch.setenv("HTTP_PROXY", proxy.origin)
    monkeypatch.setenv("HTTPS_PROXY", f"127.0.0.1:{server.sockets[0].getsockname()[1]}")
    async with open_fetcher() as fetcher:
        assert (await get(fetcher, url)).status == 200
    server.close()
    assert len(tunnelled) == 2 and not site.log
