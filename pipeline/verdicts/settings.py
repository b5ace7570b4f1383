"""The method that an event asks for, and the default's settings."""

from dataclasses import dataclass

from ...models import registry
from ...models.corroboration import Corroboration
from ...models.method import Method
from ..event import Event
from ..job import OWN_METHODS, method_name


@dataclass(kw_only=True)
class DefaultMethod(Corroboration):
    """Corroboration, with how posts are read for it. A weight or discount of 0 is a signal off."""

    correction_weight: float = 1.0  # of posts that deny a claim other than their own
    reply_discount: float = 0.7  # of replies that only agree
    early_discount: float = 1.0  # of a denial that came before the claim spread
    echo_discount: float = 1.0  # of posts that share a link, a line, an agency or a group
    account_weight: float = 1.0  # of account facts in a source's prior
    site_weight: float = 1.0  # of each regular site that a claim's supporters link to
    true_from: float = 0.8
    false_up_to: float = 0.34

    limits = Corroboration.limits | {
        **dict.fromkeys(("reply_discount", "early_discount", "echo_discount"), (0, 1)),
        "account_weight": (0, 10),
        "true_from": (0.5, 1),
        "false_up_to": (0, 0.5),
    }


def method_of(event: Event) -> Method:
    name = method_name(event)
    if name == OWN_METHODS[0]:
        return DefaultMethod().set_params(**event.parameters)
    return registry.create(event.method or name, **event.parameters)
