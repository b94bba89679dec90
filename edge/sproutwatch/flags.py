"""The flags on dishes and seeds, and the kinds of alert. The manual's tables are made from them."""

from enum import Enum


class Described(str, Enum):
    """A code that programs read, with the `text` that explains it to people."""

    text: str

    def __new__(cls, code: str, text: str = "") -> "Described":
        member = str.__new__(cls, code)
        member._value_, member.text = code, text
        return member

    def __str__(self) -> str:
        return self.value


class Flaw(Described):
    """Why a picture gives no evidence on a dish."""

    DARK = "dark", "too dark"
    WASHED_OUT = "washed_out", "washed out"
    BLURRED = "blurred", "blurred"
    FOGGED = "fogged", "fogged"
    OBSCURED = "obscured", "seeds covered or missing"
    ABSENT = "absent", "not in the picture"
    UNRECOGNISED = "unrecognised", "other seeds in its place"
    LOADING = "loading", "still being loaded"
    BAD_FRAME = "bad_frame", "the whole frame is unusable"


class SeedFlag(Described):
    """What a seed's call must be read with."""

    PROVISIONAL = "provisional", "the call rests on the last frame or two"
    LEFT_CENSORED = "left_censored", "already germinated when first seen"
    WIDE_INTERVAL = "wide_interval", "it germinated during a gap"
    LOST = "lost", "not seen in the dish's last good frames; counted as ungerminated when last seen"
    NO_LENGTH = "no_length", "judged by a visible radicle, since the model gave no length"
    ACCEPTED = "accepted", "a person agreed with the call"
    CORRECTED = "corrected", "a person changed the call"
    ADDED = "added", "a person added this seed"


class DishFlag(Described):
    """What a dish's numbers must be read with. A dish lists its flags in this order."""

    TIME_ZERO_ASSUMED = (
        "time_zero_assumed",
        "time zero is the first frame of the dish, not a confirmed water contact",
    )
    LOADED_LATE = (
        "loaded_late",
        "the dish was loaded after the others, and its hours count from then",
    )
    SETTLING = "settling", "the number of seeds is not fixed yet"
    PROVISIONAL = "provisional", "a call rests on the last frame or two"
    LEFT_CENSORED = "left_censored", "seeds had already germinated when the pictures began"
    NO_BASELINE = (
        "no_baseline",
        "the pictures began late, or there is only one: there are counts, but no times",
    )
    GAP = "gap", "there is a stretch with no usable picture"
    WIDE_INTERVAL = (
        "wide_interval",
        "seeds germinated during a gap; see the earliest mean time and t50",
    )
    FOGGED = "fogged", "the lid was fogged, so radicles may have been seen late or missed"
    BLURRED = "blurred", "pictures were soft for seeds this small, so radicles may have been missed"
    ODD_LIGHT = "odd_light", "pictures were taken in coloured light, which can hide radicles"
    LOST_SEEDS = "lost_seeds", "seeds went out of sight before they germinated"
    EXTRA_SEEDS = (
        "extra_seeds",
        "something seed-like has appeared since the dish settled, and is not counted",
    )
    SEED_COUNT_DIFFERS = "seed_count_differs", "the number of seeds found is not the number sown"
    SEEDS_TOO_SMALL = "seeds_too_small", "the seeds are too small for the model to count"
    NO_SEEDS = "no_seeds", "the photo could not be counted; a note says why"
    DOUBTFUL = "doubtful", "the model is unsure of many seeds in the photo; check its overlay"
    BEYOND_MODEL = (
        "beyond_model",
        "the model cannot judge this photo, so there is no result until it is reviewed",
    )
    NO_LENGTH = "no_length", "the model gave no lengths, so seeds were judged by a visible radicle"
    DISTURBED = "disturbed", "the dish was turned, nudged or moved"
    MOVED = "moved", "the dish now stands in another cell"
    RENAMED = "renamed", "the dish had another name until the grid filled; check its design"
    RESOWN = "resown", "other seeds have taken the dish's place; its results end before that"
    CLOCK_UNSURE = "clock_unsure", "the hours rest on a clock that was not synchronised"
    CORRECTED = "corrected", "a person has corrected, added, excluded or rejected seeds"
    CORRECTION_UNMATCHED = (
        "correction_unmatched",
        "a correction names a seed that this analysis did not find",
    )
    EXCLUDED = "excluded", "the dish is left out of the statistics"
    NOT_FOUND = "not_found", "the design names this dish, but it has not been found in the pictures"
    ENDED_EARLY = "ended_early", "the dish's pictures end before the end time that was asked for"
    GERMINATED_LATER = (
        "germinated_later",
        "more seeds germinated after the last count, and are not counted",
    )


# A dish's flags end with the flaw of its latest frame, if that has one.
FLAG_TEXTS: dict[str, str] = {
    **{flaw: f"the latest frame gave no evidence: {flaw.text}" for flaw in Flaw},
    **{flag: flag.text for flag in DishFlag},
}


class AlertKind(Described):
    """What can be wrong with a rig."""

    CAPTURE_FAILED = "capture_failed", "the camera gave no picture twice running; it is tried again"
    LAMP_FAILED = "lamp_failed", "the lamp did not come on; the picture was taken without it"
    NO_GOOD_FRAME = "no_good_frame", "two pictures running show no usable dish, outside the night"
    DISH_UNCLEAR = "dish_unclear", "some dishes are dark, washed out, blurred, fogged or covered"
    DISH_MISSING = "dish_missing", "some dishes are not in the picture"
    DISH_DISTURBED = "dish_disturbed", "dishes were turned or moved lately, and are still followed"
    NO_SEEDS = "no_seeds", "a dish shows no seeds"
    SEEDS_TOO_SMALL = "seeds_too_small", "the seeds are too small for the model to count"
    RESOWN = "resown", "new seeds have taken a dish's place, and are not counted"
    DISK_LOW = "disk_low", "under a week of space is left; when nearly full, only dishes are saved"
    DISK_FULL = "disk_full", "no pictures are saved"
    CLOCK_UNSYNCED = "clock_unsynced", "the clock is not synchronised; frames are re-dated later"
    GPU_MISSING = "gpu_missing", "the GPU cannot be used, so the model runs on the CPU"
    BROKER_UNREACHABLE = "broker_unreachable", "the broker does not answer; messages wait"
    BROKER_REFUSING = "broker_refusing", "the broker refuses the rig; messages wait"
    MESSAGES_PARKED = "messages_parked", "the broker refuses some messages"
    RIG_NAME_TAKEN = "rig_name_taken", "another rig publishes under the same name"
    PAGE_FAILED = "page_failed", "the page's port is taken, or `web.host` needs a password"
    ANALYSIS_FAILED = "analysis_failed", "analysing a picture meets an error, and is tried again"
    PUBLISHING_FAILED = "publishing_failed", "publishing meets an error, and is tried again"
    SUMMARY_FAILED = "summary_failed", "writing a summary meets an error, and is tried again"
    STATUS_FAILED = "status_failed", "making the status meets an error, and is tried again"
    PRUNING_FAILED = "pruning_failed", "deleting old pictures meets an error, and is tried again"
