"""The reader's two networks.

The encoder reads each text once, by itself. The comparer then lines up two texts piece by piece, at
a hundredth of the cost, so a text can be judged against many claims.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..questions import Relation, Setting
from ..vocabulary import MAX_PIECES

WIDTH, HEADS, LAYERS = 384, 12, 12  # those of the pretrained model
KEY, VALUE, GIST = 64, 96, 128  # what the comparer gets of each piece, and of the whole text
# The lowest layers are each language's own. Left as they are, what is learned in one language
# carries over to others, and training needs to run them only once.
FROZEN = 4
_DROPOUT = 0.1
_OUT_OF_REACH = -1e4
Side = tuple[Tensor, Tensor, Tensor]


class Layer(nn.Module):
    """One layer of BERT."""

    def __init__(self) -> None:
        super().__init__()
        self.query_key_value = nn.Linear(WIDTH, 3 * WIDTH)
        self.attended = nn.Linear(WIDTH, WIDTH)
        self.attended_norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH, eps=1e-12)

    def forward(self, states: Tensor, present: Tensor | None) -> Tensor:
        heads = _padded(self.query_key_value(states), present)
        heads = heads.unflatten(2, (3, HEADS, WIDTH // HEADS))
        # On texts this short, plain products are far faster than PyTorch's fused attention.
        with torch.autocast("cpu", enabled=False):
            query, key, value = heads.float().permute(2, 0, 3, 1, 4).unbind()
            scores = query @ key.transpose(2, 3) * (WIDTH // HEADS) ** -0.5
            if present is not None:
                scores = scores + _OUT_OF_REACH * ~present[:, None, None]
            attended = scores.softmax(3) @ value
        attended = _packed(attended.transpose(1, 2).flatten(2), present)
        states = self.attended_norm(states + self.attended(attended))
        return self.norm(states + self.narrow(functional.gelu(self.widen(states))))


def _through(layers: nn.ModuleList, states: Tensor, present: Tensor | None) -> Tensor:
    """Only attention needs the padding, which would be a third of the work."""
    states = _packed(states, present)
    for layer in layers:
        states = layer(states, present)
    return _padded(states, present)


def _packed(states: Tensor, present: Tensor | None) -> Tensor:
    return states if present is None else states.flatten(0, 1).index_select(0, _places(present))


def _padded(states: Tensor, present: Tensor | None) -> Tensor:
    if present is None:
        return states
    blank = states.new_zeros(present.numel(), states.shape[1])
    return blank.index_copy_(0, _places(present), states).unflatten(0, present.shape)


def _places(present: Tensor) -> Tensor:
    return present.flatten().nonzero()[:, 0]


class Encoder(nn.Module):
    """From word vectors to what is kept of a text. `present` is false for padding."""

    def __init__(self) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.zeros(MAX_PIECES, WIDTH))
        self.norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.dropout = nn.Dropout(_DROPOUT)
        self.key = nn.Linear(2 * WIDTH, KEY)
        self.value = nn.Linear(2 * WIDTH, VALUE)
        self.salience = nn.Linear(WIDTH, 1)
        self.gist = nn.Linear(2 * WIDTH, GIST)
        self.flags = nn.Linear(2 * WIDTH, 2)  # states something checkable; denies something

    def forward(self, words: Tensor) -> tuple[Tensor, ...]:
        """Read one text."""
        return self.upper(self.lower(words, None), None)

    def lower(self, words: Tensor, present: Tensor | None) -> Tensor:
        states = self.norm(words + self.positions[: words.shape[1]])
        return _through(self.layers[:FROZEN], states, present)

    def upper(self, states: Tensor, present: Tensor | None) -> tuple[Tensor, ...]:
        """Each piece's key and value, then the text's gist, its meaning and its flags' logits."""
        spelling, states = states, _through(self.layers[FROZEN:], states, present)
        absent = 0 if present is None else _OUT_OF_REACH * ~present[..., None]
        mean = (states * (torch.zeros_like(states[..., :1]) + absent).softmax(1)).sum(1)
        states = self.dropout(states)
        salient = (states * (self.salience(states) + absent).softmax(1)).sum(1)
        whole = torch.cat([self.dropout(mean), salient], 1)[:, None]  # exported like the pieces
        # At the top, all of a text's pieces look like its mean. What sets each apart is lower down.
        own = torch.cat([self.dropout(spelling), states - mean[:, None]], 2)
        pieces = torch.cat([functional.normalize(self.key(own), dim=2), self.value(own)], 2)
        meaning = functional.normalize(mean, dim=1)
        return pieces, self.gist(whole)[:, 0], meaning, self.flags(whole)[:, 0]


class Comparer(nn.Module):
    """From two encoded texts to logits. Piece numbers are -1 where a text is padded."""

    def __init__(self) -> None:
        super().__init__()
        self.contrast = nn.Linear(2 * VALUE, VALUE)
        self.closeness = nn.Linear(2, VALUE, bias=False)
        self.setting = nn.Embedding(len(Setting), 256)
        self.overlap = nn.Linear(5, 256, bias=False)
        self.shortcut = nn.Linear(5, len(Relation) + 1, bias=False)
        self.hidden = nn.Linear(4 * VALUE + 4 * GIST, 256)
        self.dropout = nn.Dropout(_DROPOUT)
        self.output = nn.Linear(256, len(Relation) + 1)  # the last: whether they share a story
        nn.init.normal_(self.setting.weight, std=0.3)
        with torch.no_grad():  # from the start, the more two texts share, the more they are related
            self.shortcut.weight.zero_()[Relation.NONE] = -0.5

    def forward(
        self, text: Side, claim: Side, likeness: Tensor, setting: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each side is (piece numbers, pieces, gist). Judges the text, then the reverse."""
        near = text[1][..., :KEY] @ claim[1][..., :KEY].transpose(1, 2)
        equal = (text[0][:, :, None] == claim[0][:, None]).to(near.dtype)
        of_text = self._aligned(text, claim, near, equal)
        of_claim = self._aligned(claim, text, near.transpose(1, 2), equal.transpose(1, 2))
        return (
            self._judged(of_text, of_claim, likeness, setting),
            self._judged(of_claim, of_text, likeness, torch.zeros_like(setting)),
        )

    def _aligned(self, own: Side, other: Side, near: Tensor, equal: Tensor) -> Side:
        """Match each piece to a counterpart: what differs, how much is shared, and the gist."""
        near = near + _OUT_OF_REACH * (other[0] < 0)[:, None].to(near.dtype)
        value = own[1][..., KEY:]
        counterpart = (10 * near + 3 * equal).softmax(2) @ other[1][..., KEY:]
        closeness = torch.stack([4 * near.amax(2) - 2.5, 2 * equal.amax(2) - 1], 2)
        contrast = self.contrast(torch.cat([value * counterpart, value - counterpart], 2))
        present = (own[0] >= 0)[..., None].to(near.dtype)
        found = functional.relu(value + contrast + self.closeness(closeness)) * present
        importance = (value[..., :1] + _OUT_OF_REACH * (1 - present)).softmax(1)
        differs = torch.cat([(found * importance).sum(1), found.amax(1)], 1)
        return differs, 2 * (closeness * importance).sum(1), own[2]

    def _judged(self, text: Side, claim: Side, likeness: Tensor, setting: Tensor) -> Tensor:
        overlap = torch.cat([text[1], claim[1], 6 * likeness[:, None] - 3], 1)
        gists = [text[2], claim[2], text[2] * claim[2], (text[2] - claim[2]).abs()]
        hidden = self.hidden(self.dropout(torch.cat([text[0], claim[0], *gists], 1)))
        hidden = functional.relu(hidden + self.overlap(overlap) + self.setting(setting))
        # A reply need share nothing with its claim.
        alone = (setting == Setting.ALONE.value)[:, None]
        return self.output(self.dropout(hidden)) + self.shortcut(overlap * alone)


class Networks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.comparer = Encoder(), Comparer()
