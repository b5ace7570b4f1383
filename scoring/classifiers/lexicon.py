"""The general English words that the text models may see, grouped by what they do in a report.

Any other word reaches a model only as a shape (a number, a word in -ed, a gloomy word), so no model
can learn an event's topic. Words of one group share weights: what is learned from "fake" holds for
"photoshopped". A change here needs `truthsift train`.
"""

from enum import IntEnum, auto
from functools import cache

import numpy as np

from ...data.arrays import Hashes, Ints
from ...data.grouping import lookup, positions
from ...data.hashing import hash_strings
from ..text.tokens import Tokens


class Group(IntEnum):
    UNKNOWN = 0
    NEGATION = auto()
    FALSE = auto()  # calls a report false
    REFUTE = auto()  # reports that someone denies it
    SCORN = auto()  # rejects it, unless it is only an outburst
    DOUBT = auto()
    AMEND = auto()
    TRUE = auto()
    EVIDENCE = auto()
    CONFIRM = auto()
    RUMOUR = auto()
    HEDGE = auto()
    MODAL = auto()
    THINK = auto()
    SAY = auto()
    NEWS = auto()
    PICTURE = auto()
    EXPOSE = auto()  # how a scoop or a sighting is told
    CAUSE = auto()
    ALIVE = auto()
    SELL = auto()
    GREET = auto()
    SUPPOSE = auto()
    ASK = auto()
    AGREE = auto()
    CONTRAST = auto()
    CONJUNCTION = auto()
    PREPOSITION = auto()
    BE = auto()
    AUXILIARY = auto()
    DETERMINER = auto()
    QUANTITY = auto()
    SELF = auto()
    YOU = auto()
    PRONOUN = auto()
    TIME = auto()
    DEGREE = auto()
    SYMPATHY = auto()
    EXCLAIM = auto()
    LAUGH = auto()
    INSULT = auto()
    JUDGE = auto()
    URGE = auto()
    COMMON = auto()
    QUESTION_MARK = auto()
    FULL_STOP = auto()
    COLON = auto()
    PAUSE = auto()


_WORDS = {
    Group.NEGATION: """
        not no never none nobody nothing neither nor nope nah cannot ain't aint aren't arent can't
        cant couldn't couldnt didn't didnt doesn't doesnt don't dont hadn't hadnt hasn't hasnt
        haven't havent isn't isnt wasn't wasnt weren't werent won't wont wouldn't wouldnt""",
    Group.FALSE: """
        false falsely fake faked fakes fakenews hoax hoaxes hoaxed untrue incorrect incorrectly
        inaccurate erroneous erroneously wrongly bogus phony phoney fabricated fabrication
        photoshop photoshopped photoshoped shopped doctored forged forgery staged baseless
        unfounded groundless misinformation disinformation misleading misreported misattributed
        misidentified misstated miscaptioned misquoted debunked disproved disproven discredited
        retracted myth myths falsehood falseflag deepfake prank spoof untruth fictitious mislabeled
        mislabelled mistakenly""",
    Group.REFUTE: """
        deny denies denied denying refute refutes refuted refuting debunk debunks debunking
        retract retracts retracting retraction disprove disproves quash quashes quashed""",
    Group.SCORN: """
        wrong lie lies lied lying liar liars bullshit bs bollocks rubbish nonsense crap garbage
        baloney hogwash propaganda clickbait scam fraud mistaken misinformed scaremongering""",
    Group.DOUBT: """
        doubt doubts doubtful dubious skeptical sceptical unlikely suspicious fishy questionable
        unsubstantiated speculation speculating speculate speculative conspiracy satire parody
        snopes manipulated altered edited conflicting satirical composite cgi fiction recycled
        unrelated politifact""",
    Group.AMEND: """
        correction corrects corrected clarification clarify clarifies clarified contrary despite
        actually factcheck mistake error apologies dismiss dismisses dismissed disputes disputed
        apologise apologize apology deleting deleted disregard reject rejects rejected""",
    Group.TRUE: "true real correct accurate genuine legit authentic truth",
    Group.EVIDENCE: """
        evidence proof prove proves proven source sources link fact facts research check info
        information study""",
    Group.CONFIRM: "confirm confirms confirmed confirming confirmation verify verified",
    Group.RUMOUR: """
        rumor rumors rumour rumours rumored rumoured unconfirmed unverified claim claims claimed
        claiming reports hearing viral circulating spreading""",
    Group.HEDGE: """
        possible possibly probable probably likely maybe perhaps apparently apparent reportedly
        allegedly alleged supposedly purportedly purported presumably presumed suspected believed
        feared appear appears appeared seem seems seemed seemingly suggest suggests suggested
        suggesting indicate indicates indicating potential potentially unclear uncertain unsure
        understood estimated putative""",
    Group.MODAL: "may might could",
    Group.THINK: "think thinks thought believe believes guess guessing bet reckon sure wonder idk",
    Group.SAY: """
        say says said saying tell tells told according report reported reporting announce announces
        announced states stated statement admit admits admitted reveals via spokesman
        spokeswoman spokesperson official officials authorities""",
    Group.NEWS: """
        breaking update updated updates developing latest urgent alert exclusive news live mt rt
        story article headline media tweet post""",
    Group.PICTURE: """
        photo photos photograph pic pics picture pictures image images video videos footage clip
        screenshot""",
    Group.EXPOSE: """
        spotted caught leaked leak secret secretly exposed exposes hiding hidden revealed insider
        discovered""",
    Group.CAUSE: "causes caused causing cures cure prevents contains contain linked",
    Group.ALIVE: "alive unharmed",
    Group.SELL: """
        buy shop sale discount deals offer order subscribe download click win giveaway enter join
        register apply donate visit coupon promo tune listen""",
    Group.GREET: """
        hello hi goodnight congrats congratulations birthday welcome cheers enjoy luck merry""",
    Group.SUPPOSE: "if whether unless hope hoping hopefully hopes wish imagine",
    Group.ASK: "who who's whom whose what what's whats when where where's why which how",
    Group.AGREE: "yes yeah yep yup agree agreed exactly indeed right amen absolutely definitely",
    Group.CONTRAST: "but however although though yet except instead rather whereas",
    Group.CONJUNCTION: "and or because cause so while since then than as & +",
    Group.PREPOSITION: """
        about above across after against amid among around at before behind between by during for
        from in inside into near of off on onto outside over through to under until with without""",
    Group.BE: "am is are was were be been being it's its that's thats there's he's she's they're",
    Group.AUXILIARY: "do does did has have had having will would can shall gonna",
    Group.DETERMINER: "a an the this that these those another other such same",
    Group.QUANTITY: """
        all any some every each both many much more most few several least only zero one two three
        four five six seven eight nine ten dozen dozens hundred hundreds thousand thousands million
        billion first second third""",
    Group.SELF: "i i'm im i've i'd i'll me my myself we we're we've we'll us our",
    Group.YOU: "you you're youre you've you'll your yours yourself u ur",
    Group.PRONOUN: """
        he him his she her it they them their there here anyone anything someone something
        everyone everything people ppl""",
    Group.TIME: """
        now today tonight yesterday tomorrow earlier already still just again always ever ago soon
        morning night minutes hours day days week year years old new last longer""",
    Group.DEGREE: "very really too even quite pretty totally completely seriously clearly also",
    Group.SYMPATHY: """
        pray prayer prayers praying thoughts condolences sympathy rip bless god heart hearts
        heartbreaking heartbroken sad sadly tragic solidarity love thank thanks peace safe 🙏 💔 😢
        😭 ❤ ♥""",
    Group.EXCLAIM: """
        oh omg wow wtf ugh damn hell holy shit fuck fucking ffs smh whoa huh hmm um eh hey ok okay
        well 😱 😳 🤔 🙄""",
    Group.LAUGH: "lol lmao lmfao rofl haha hahaha ha joke funny hilarious 😂 🤣 😉",
    Group.INSULT: """
        idiot idiots moron morons stupid dumb fool fools ignorant pathetic ridiculous shame
        disgusting irresponsible asshole ass""",
    Group.JUDGE: """
        good great best better bad worse worst nice amazing awesome beautiful brilliant awful
        horrible terrible crazy scary sick evil proud glad happy sorry poor lovely cute ugly boring
        tired bored weird cool fantastic wonderful gorgeous powerful poignant favourite favorite
        decent disgrace honestly frankly imo imho deserve deserves deserved respect hate miss feel
        feels feeling looks sounds""",
    Group.URGE: """
        please pls plz should shouldn't must need needs let let's lets stop delete retweet""",
    Group.COMMON: """
        know known knows knew see seen saw look looking hear heard read watch get gets
        got getting go goes going gone come came make makes made making take took taken give keep
        want wants like mean means try trying show shows find found happen happened happening
        call called put use used ask talk understand remember forget care trust share follow help
        wait work up down out back away way thing things time point reason idea word words matter
        own else different man guy guys world life""",
    Group.QUESTION_MARK: "?",
    Group.FULL_STOP: ". ! ; | …",
    Group.COLON: ": - – —",
    Group.PAUSE: ', ( ) [ ] "',
}


def words_in(*groups: Group) -> list[str]:
    return [word for group in groups for word in _WORDS[group].split()]


@cache
def _table() -> tuple[Hashes, Ints]:
    groups = [group for group in _WORDS for _ in words_in(group)]
    return hash_strings(words_in(*_WORDS)), np.array(groups, np.int32)


def word_groups(tokens: Tokens) -> Ints:
    """The `Group` of each vocabulary entry."""
    hashes, groups = _table()
    return lookup(groups, positions(tokens.word_hash, hashes), Group.UNKNOWN)
