"""The languages in which the reader finds denials with an F1 of 0.6 or more."""

_CODES = (  # of ISO 639-1
    "ar bg bn ca cs da de el en es fa fi fr he hi hr hu id it "
    "ja ko ms nl no pl pt ro ru sk sr sv ta th tr uk ur vi zh"
)
HEARD = frozenset(_CODES.split())
