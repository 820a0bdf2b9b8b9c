"""Finds the usual fusion partners in a sequence, since their helices often continue those of their host."""

from functools import cache

import numpy as np

from ..base.arrays import Bools

PARTNERS = {
    "T4 lysozyme": "NIFEMLRIDEGLRLKIYKDTEGYYTIGIGHLLTKSPSLNAAKSELDKAIGRNTNGVITKDEAEKLFNQDVDAAVRGILRNAKLKPVYDSLDAVRRAA"
    "LINMVFQMGETGVAGFTNSLRMLQQKRWDEAAVNLAKSRWYNQTPNRAKRVITTFRTGTWDAY",
    "BRIL": "ADLEDNWETLNDNLKVIEKADNAAQVKDALTKMRAAALDAQKATPPKLEDKSPDSPEMKDFRHGFDILVGQIDDALKLANEGKVKEAQAAAEQLKTTRNAYI"
    "QKYL",
    "flavodoxin": "AKALIVYGSTTGNTEYTAETIARELADAGYEVDSRDAASVEAGGLFEGFDLVLLGCSTWGDDSIELQDDFIPLFDSLEETGAQGRKVACFGCGDSSW"
    "EYFCGAVDAIEEKLKNLGAEIVQDGLRIDGDPRAARDDIVGWAHDVRGAI",
    "rubredoxin": "MKKYTCTVCGYIYNPEDGDPDNGVNPGTDFKDIPDDWVCPLCGVGKDQFEEVEE",
    "glycogen synthase": "GIDCSFWNESYLTGSRDERKKSLLSKFGMDEGVTFMFIGRFDRGQKGVDVLLKAIEILSSKKEFQEMRFIIIGKGDPELEGWARSLEEKH"
    "GNVKVITEMLSREFVRELYGSVDFVIIPSYFEPFGLVALEAMCLGAIPIASAVGGLRDIITNETGILVKAGDPGELANAILKALELSRSDLSKFRENCKKRAMSFS",
}
WORD = 8  # letters in a row, which no other protein shares by chance
LONGEST_LINK = 12  # residues between two such words, as around mutations and unresolved loops


@cache
def _words() -> frozenset[str]:
    return frozenset(text[start : start + WORD] for text in PARTNERS.values() for start in range(len(text) - WORD + 1))


def is_partner(sequence: str) -> Bools:
    """Whether each residue belongs to a fusion partner."""
    found = np.zeros(len(sequence), dtype=bool)
    words, end = _words(), None
    for start in range(len(sequence) - WORD + 1):
        if sequence[start : start + WORD] in words:
            first = end if end is not None and 0 < start - end <= LONGEST_LINK else start
            end = start + WORD
            found[first:end] = True
    return found
