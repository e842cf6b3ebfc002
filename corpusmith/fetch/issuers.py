"""Finds a certificate's issuer at the address that the certificate gives (Authority Information Access)."""

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.urls import as_requested

_URLS_TRIED = 2
_MALFORMED = (ValueError, TypeError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension)
_FORMATS: tuple[Callable[[bytes], list[x509.Certificate]], ...] = (
    lambda file: [x509.load_der_x509_certificate(file)],
    x509.load_pem_x509_certificates,
    pkcs7.load_der_pkcs7_certificates,
    pkcs7.load_pem_pkcs7_certificates,
)


async def longer_chain(known: Sequence[str], download: Callable[[str], Awaitable[bytes]]) -> tuple[str, ...]:
    """The intermediates above `known[0]`, at least one more than `known` holds, and never a root. All are PEM.

    Only names are compared: the handshake checks the chain. Raises PageError.
    """
    failure = PageError(Outcome.TLS_ERROR, "its certificate is not from a trusted authority")
    with suppress(*_MALFORMED):
        leaf, *others = x509.load_pem_x509_certificates("".join(known).encode())
        chain = _chain_from(leaf, others)
        for url in _issuer_urls(chain[-1])[:_URLS_TRIED]:
            try:
                found = _certificates_in(await download(url))
            except PageError as error:
                failure = error
                continue
            if len(longer := _chain_from(leaf, [*found, *others])) > len(chain):
                return tuple(certificate.public_bytes(Encoding.PEM).decode() for certificate in longer[1:])
    raise failure


def _chain_from(leaf: x509.Certificate, others: Iterable[x509.Certificate]) -> list[x509.Certificate]:
    by_subject = {other.subject: other for other in others if not _may_be_root(other)}
    chain = [leaf]
    while issuer := by_subject.pop(chain[-1].issuer, None):
        chain.append(issuer)
    return chain


def _may_be_root(certificate: x509.Certificate) -> bool:
    """OpenSSL would trust a root that it is handed. It ignores case, spacing and encoding in names; this does too."""

    def letters(name: x509.Name) -> list[str]:
        return sorted(re.sub("[^A-Za-z0-9]", "", str(part.value)).lower() for part in name)

    return letters(certificate.subject) == letters(certificate.issuer)


def _issuer_urls(certificate: x509.Certificate) -> list[str]:
    places = (
        entry.access_location.value
        for extension in certificate.extensions
        if isinstance(extension.value, x509.AuthorityInformationAccess)
        for entry in extension.value
        if entry.access_method == AuthorityInformationAccessOID.CA_ISSUERS
        and isinstance(entry.access_location, x509.UniformResourceIdentifier)
    )
    return [url for place in places if (url := as_requested(place))]


def _certificates_in(file: bytes) -> list[x509.Certificate]:
    for load in _FORMATS:
        with suppress(*_MALFORMED):
            return load(file)
    return []
