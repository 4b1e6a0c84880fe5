"""Takes prompts to the app's handlers, and their answers back to the core."""

from __future__ import annotations

from ._errors import NotFoundError
from ._view import View, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._native import Handle
    from ._types import Askers
    from ._values import Prompt


class Deny(View):
    """The answer that refuses one call, and tells the model why."""

    reason: str = field("deny_because")

    def __init__(self, reason: str) -> None:
        super().__init__({"deny_because": reason})


def form_answer(answer: object) -> object:
    """Anything but a word, a yes or no, or `None` is a form's values."""
    return answer if isinstance(answer, str | bool | Deny | None) else {"accept": answer}


class PromptHandlers:
    """The handler for each kind of prompt, and the host that gets their answers."""

    def __init__(self, host: Handle, askers: Askers) -> None:
        self._host = host
        self._askers = askers

    def plus(self, askers: Askers) -> PromptHandlers:
        return PromptHandlers(self._host, {**self._askers, **askers})

    def ask(self, prompt: Prompt) -> Any:
        asker = self._askers.get(prompt.kind)
        return asker(prompt) if asker else None

    def answer(self, prompt: Prompt, answer: object) -> None:
        if prompt.kind == "sign_in":
            # Openers such as `webbrowser.open` return something that is no answer.
            answer = {"callback": answer} if isinstance(answer, str) else "accept"
        elif prompt.kind == "form":
            answer = {"accept": answer} if isinstance(answer, bool) else form_answer(answer)
        self._send(prompt, answer)

    def dismiss(self, prompt: Prompt) -> None:
        self._send(prompt, None)

    def survive(self, prompt: Prompt, error: Exception) -> bool:
        """Whether the operation goes on after its handler failed. That counts as no, but a sign-in must end."""
        if prompt.kind == "sign_in":
            return False
        import logging

        logging.getLogger("toolberth").error("The %s handler failed, which counts as no", prompt.kind, exc_info=error)
        self.dismiss(prompt)
        return True

    def _send(self, prompt: Prompt, answer: object) -> None:
        try:
            self._host.now("answer", {"prompt": prompt.id, "answer": answer})
        except NotFoundError:
            return  # It was withdrawn meanwhile.
