import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import ortho_group

from truthsift.scoring.checks import index, shortlist
from truthsift.scoring.checks.confirming import CheckReading
from truthsift.scoring.checks.english import pieces_of
from truthsift.scoring.checks.matching import Match, confirm, rank
from truthsift.scoring.checks.particulars import ComparedWords, compare_words, differ_in_particulars
from truthsift.scoring.checks.weights import Regression, Weights
from truthsift.scoring.checks.words import WordSets, nearest_by_words, rarity
from truthsift.scoring.reader.questions import Answers
from truthsift.scoring.reader.reader import Reader
from truthsift.scoring.reader.readings import Readings

DIFFERENT = [
    ("40 people drowned in the flood", "The flood drowned twelve people."),
    ("Ballots were burned in the 2020 election", "Ballots were burned in the 2016 election."),
    ("Ashford dam has burst", "Riverton dam has burst."),
    ("ashford dam has burst", "Riverton dam has burst."),
    ("Explosion at the airport in Brussels", "Madrid airport was hit by an explosion."),
    ("South Korea has closed its border", "North Korea has closed its border."),
    ("Mayor Ana Ruiz was arrested for fraud", "Mayor Tom Baker was arrested for fraud."),
    ("Slovenia leaves the euro", "Slovakia leaves the euro."),
    ("The suspect is John Miller", "The suspect is John Milligan."),
    ("The dam will release 5 million litres", "The dam will release 5 billion litres."),
    ("Petrol prices rose 30% after the storm", "Petrol prices fell 30% after the storm."),
    ("Ashford sued Mayor Ruiz", "Ruiz sued Ashford."),
]
ALIKE = [
    ("Ashford was sued by Ruiz", "Ruiz sued Ashford."),
    ("British troops crossed the border", "Troops from Britain crossed the border."),
    ("Police arrested Tsarnayev in a boat", "Police arrested Tsarnaev in a boat."),
    ("Prices rose as the river fell", "Prices increased."),
    ("Twelve people drowned in the flood", "12 people drowned in the flood in 2024."),
    ("Ruiz was arrested for fraud", "Mayor Ana Ruiz was arrested for fraud in Lisbon."),
    ("The #RivertonDam has burst", "Riverton dam has burst."),
    ("Syrian troops crossed the border", "Troops from Syria crossed the border."),
    ("", "The dam has burst."),
]


def test_another_number_name_or_place_is_another_claim():
    found = differ_in_particulars(*zip(*DIFFERENT, *ALIKE, strict=True))
    assert [
        pair for pair, differs in zip(DIFFERENT + ALIKE, found, strict=True) if differs
    ] == DIFFERENT


def test_a_negation_or_a_changed_word_is_seen():
    check = "The council has closed the old harbour."
    claims = {
        "Council has NOT closed the old harbour": (False, True),
        "The council didn't close the old harbour": (False, True),
        "Council closes old harbour, and I do not like it": (False, False),
        "The council has sold the old harbour": (True, False),
    }
    found = compare_words(list(claims), [check] * len(claims))
    assert list(zip(found.reworded, found.negated, strict=True)) == list(claims.values())
    assert found.has_negation.tolist() == [True, True, False, False]
    oldest = "Loggers have %s accidentally cut down the world's oldest tree"
    assert compare_words([oldest % "NOT"], [oldest % ""]).negated.all()
    assert not compare_words(["The harbour is not safe"], ["The harbour isn't safe."])[1].any()


@pytest.mark.parametrize("seed", range(3))
def test_the_search_by_meaning_agrees_with_brute_force(seed, monkeypatch):
    monkeypatch.setattr(index, "_CHECKS_AT_ONCE", 17)
    claims, checks = np.split(
        np.random.default_rng(seed).integers(-99, 99, (220, 8), np.int8), [20]
    )
    scores = claims.astype(int) @ checks.astype(int).T
    monkeypatch.setattr(index, "_LEAST_LIKENESS", -9)
    best = np.argsort(-scores, kind="stable")[:, :4]
    claim, check = index.nearest_by_meaning(claims, checks, 4)
    assert claim.tolist() == np.repeat(np.arange(20), 4).tolist()
    assert check.tolist() == best.ravel().tolist()


def test_rare_words_find_a_check_and_the_events_own_words_do_not():
    claims = WordSets.of(["#SharkOnTheFreeway in Riverton", "👍", *["Riverton flood"] * 200])
    checks = WordSets.of(
        ["Riverton elected a mayor", "Sharks swam down a freeway", "A senator lied"]
    )
    nearest, _ = nearest_by_words(claims, checks, 3)
    assert nearest[:2].tolist() == [[1, 0, -1], [-1, -1, -1]]
    town, animal = (
        rarity(WordSets.of([w]).terms, claims, checks)[0] for w in ("riverton", "shark")
    )
    assert town < animal / 3


def test_runs_of_letters_stay_inside_their_text():
    runs = WordSets.of_letters(["Flood!", "", "floods"]).matrix
    assert (runs @ runs.T).toarray().tolist() == [[4, 0, 3], [0, 1, 0], [3, 0, 5]]


def test_word_pieces_are_those_of_bert():
    # The numbers are from Hugging Face's tokenizer for the model.
    expected = [101, 7668, 1005, 1055, 14477, 20961, 3468, 1010, 1015, 1010, 3263, 999, 102]
    assert pieces_of("Café's unaffable, 1,200!") == expected


def test_another_language_finds_english_checks_that_were_embedded_once(monkeypatch):
    monkeypatch.setattr(shortlist, "_ANCHORS", 100)
    vectors = np.random.default_rng(0).normal(size=(1_000, 64)) / 8
    spaces = {index.Space.ENGLISH: vectors @ ortho_group.rvs(64, random_state=0)}
    read_again = set()

    def embed(space, texts):
        rows = [int(text.split()[1]) for text in texts.to_pylist()]
        read_again.update(rows if space not in spaces else ())
        return index.stored(spaces.get(space, vectors)[rows])

    def texts(word, numbers, english):
        column = pa.array([f"{word} {number}" for number in numbers])
        wordless = WordSets.of([word] * len(column))
        return index.IndexedTexts(column, column, wordless, np.full(len(column), english))

    claims, checks = texts("afirmación", [7, 500], False), texts("check", range(1_000), True)
    (pairs,) = shortlist.Search(claims, checks, embed, embed).shortlists(2)
    assert pairs.check[pairs.signals["meaning"] > 0.6].tolist() == [7, 500]
    assert len(read_again) <= 100 + 2 * 5


def relations(scores, claims, heard=(0.8, 0.0), english=True, checks=10_000, negation=True):
    """Of matches whose chance is their score. `heard` is the reader's assertion and denial."""
    relation = np.tile([*heard, 0, 0, 1 - sum(heard)], (len(scores), 1))
    no = np.zeros(len(scores), bool)
    words = ComparedWords(reworded=~no, negated=no, has_negation=no | negation, retold=no)
    reading = CheckReading(Answers(relation, relation, np.ones(len(scores))), no, no, words, no, no)
    matches = [Match(row, row, score, english=english) for row, score in enumerate(scores)]
    weights = Weights(None, Regression(0, {"score": 1}), 0.5)
    return [match.relation for match in confirm(matches, reading, claims, checks, weights)]


def test_a_match_needs_more_where_matches_are_rare_or_cross_languages():
    assert relations([0.8], claims=1) == ["same"]
    assert relations([0.8], claims=1, english=False) == ["related"]
    # Many weak matches do not vouch for each other.
    assert relations([0.99, *[0.6] * 30], claims=100) == ["same", *["related"] * 30]


def test_a_claim_that_may_deny_the_check_moves_no_verdict():
    heard = (0.1, 0.01), (0.08, 0.08), (0.55, 0.3), (0.05, 0.8)
    found = [relations([0.99], 1, each)[0] for each in heard]
    assert found == ["same", "related", "related", "opposite"]


def test_a_short_list_of_the_events_own_checks_is_believed_sooner_than_a_feed():
    scores = [0.85] * 6
    assert set(relations(scores, claims=1_000, checks=10)) == {"same"}
    assert set(relations(scores, claims=1_000, checks=10_000)) == {"related"}
    assert set(relations(scores, claims=1_000, checks=10, heard=(0.1, 0))) == {"related"}


def test_a_denial_with_no_negation_must_be_heard_clearly():
    heard = (0.55, 0.3), (0.1, 0.6), (0.05, 0.9)
    found = [relations([0.99], 1, each, negation=False)[0] for each in heard]
    assert found == ["same", "related", "opposite"]


def test_a_check_is_behind_a_better_one_unless_both_are_sure():
    odds = np.array([9.0, 6, 0])
    signals = dict.fromkeys(["meaning", "share of the claim", "share of the check"], odds)
    pairs = shortlist.CheckPairs(np.zeros(3, int), np.arange(3), np.ones(3, bool), signals)
    matches = rank([pairs], 3, Weights(Regression(0, {"meaning": 1}), None, 0.5))
    assert [match.behind for match in matches] == pytest.approx([0, 0, np.log(99)])


def test_a_checkers_quotation_marks_change_nothing():
    claim = "The mayor's driver is a former spy"
    quoted = "The mayor's driver is “a former spy”", "The mayor's driver is 'a former spy'"
    assert CheckReading.of(Readings(Reader()), [claim] * 2, quoted).equal.all()


@pytest.mark.parametrize(
    ("claim", "english", "is_same"),
    [
        ("Der Bürgermeister ist nicht aus der Stadt geflohen", False, False),
        ("Мэр не сбежал из города", False, False),
        ("O prefeito fugiu da cidade no sábado", False, True),
        ("The mayor has NOT really fled the city", True, False),
        ("Has the mayor fled the city?", True, True),
    ],
)
def test_a_denial_in_any_language_is_never_the_same_claim(claim, english, is_same):
    reading = CheckReading.of(Readings(Reader()), [claim], ["The mayor fled the city."])
    ((relation, _),) = reading.findings(np.array([True]), np.array([english]))
    assert (relation == "same") == is_same
