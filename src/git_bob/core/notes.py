"""Remarks for the final report."""

from collections.abc import Iterator


class Notes:
    """The remarks that come up during a job, each once and in their order."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._receiver: Notes | None = None

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)

    def add(self, text: str) -> None:
        """Keep a remark, unless it is empty or known."""
        if text and text not in self._texts:
            self._texts.append(text)
        if self._receiver is not None:
            self._receiver.add(text)

    def pass_on_to(self, receiver: "Notes") -> None:
        """Give these remarks, and all later ones, to other notes too."""
        for text in self._texts:
            receiver.add(text)
        self._receiver = receiver

    def withdraw(self, words: str) -> None:
        """Forget the remarks that hold some words."""
        self._texts = [text for text in self._texts if words not in text]

    def keep_first(self, number: int) -> None:
        """Forget the remarks that came after the first few."""
        del self._texts[number:]
