"""What has been counted of one reader, so that nothing of theirs counts twice."""

from msgspec import Struct, msgpack

from tidings.engine.settings import DAY

KEPT_SECONDS = 7 * DAY
MOST_LISTS, MOST_MARKS, MOST_CLICKS = 300, 200, 10
_OPEN_BYTES = 2500  # about 25 lists of ten; earlier lists remember only their clicks


class Slot(Struct, array_like=True, omit_defaults=True, gc=False):
    """One article in one list."""

    position: int = 0  # 0 until it is shown
    is_clicked: bool = False
    seconds: int | float = 0  # an integer packs smaller


Slots = dict[int, Slot]  # by the hash of the article's id
_decode_slots = msgpack.Decoder(Slots).decode


class SeenList(Struct, array_like=True, omit_defaults=True, gc=False):
    packed: bytes = b"\x80"  # most lists are not looked at again
    is_closed: bool = False  # its impressions are forgotten, so no more are counted

    def slots(self) -> Slots:
        return _decode_slots(self.packed)


class Trial(Struct, array_like=True, gc=False):
    """Their sums in one experiment."""

    variant: int
    clicks: int = 0
    impressions: int = 0


class Ledger(Struct, array_like=True):
    at: float = 0  # of their latest event
    lists: dict[int, SeenList] = {}  # by the hash of the `request_id`, oldest first
    marks: list[int] = []  # hashes of the days, placements and rows in which they count as a reader
    trials: dict[str, Trial] = {}  # by run
    clicks: dict[
        int, str
    ] = {}  # by the hash of the article: the latest clicks' lists, for reading times that name none

    def note_click(self, article: int, request_id: str) -> None:
        self.clicks.pop(article, None)
        self.clicks = dict([*self.clicks.items(), (article, request_id)][-MOST_CLICKS:])

    def mark(self, mark: int) -> bool:
        """Whether it is new."""
        if mark in self.marks:
            return False
        self.marks = [*self.marks[1 - MOST_MARKS :], mark]
        return True

    def trim(self) -> None:
        for oldest in list(self.lists)[:-MOST_LISTS]:
            del self.lists[oldest]
        size = 0
        for seen in reversed(self.lists.values()):
            if seen.is_closed:
                break
            if size > _OPEN_BYTES:
                seen.packed = msgpack.encode({key: slot for key, slot in seen.slots().items() if slot.is_clicked})
                seen.is_closed = True
            size += len(seen.packed)
