"""Follows a conversation that an agent logs as a list, from one call to the next."""

from msgspec import Struct, field

from cachelens.core.additions import PERSON, Additions
from cachelens.core.records import Call, Finding
from cachelens.formats.findings import SUMMARIZED


class Thread(Struct, gc=False):
    """Its latest call, and what has happened since."""

    last_key: int | None = None
    findings: list[Finding] = field(default_factory=list)
    added: Additions = field(default_factory=Additions)
    mode: str | None = None

    def note(self, finding: Finding) -> None:
        if finding not in self.findings:
            self.findings.append(finding)

    def enter_mode(self, mode: str | None, noun: str) -> None:
        """Each has a system prompt of its own. `noun` is the client's word for one."""
        if self.mode and mode and mode != self.mode:
            evidence = f"the {noun} changed from `{self.mode[:80]}` to `{mode[:80]}`"
            self.note(Finding("system_changed", "likely", evidence, evidence))
        self.mode = mode

    def extend(self, call: Call) -> None:
        call.previous_key, call.findings = self.last_key, self.findings or None
        call.starts_turn = PERSON in self.added.chars
        self.added.put_on(call)
        self.last_key, self.findings, self.added = call.key, [], Additions()

    def compact(self, call: Call) -> None:
        """The call that writes a summary reads the history, but the next one does not follow it."""
        call.kind, call.previous_key = "compaction", self.last_key
        self.note(SUMMARIZED)
