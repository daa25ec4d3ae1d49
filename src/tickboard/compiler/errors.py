"""The errors of compiling a rule, and of running one."""

from tickboard.core.errors import FilePath, InvalidArgument, TickboardError


class RuleError(TickboardError):
    """A rule or a declaration was refused. `remedy` says what to write instead."""

    _in_dead_code_too = False

    def __init__(
        self,
        reason: str,
        remedy: str = "",
        *,
        file: FilePath | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(reason, file=file, line=line)
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{super().__str__()}. Instead, {self.remedy}" if self.remedy else super().__str__()

    def at(self, file: str | None, line: int | None) -> "RuleError":
        """This error, placed there unless it already has a place."""
        if self.file is None:
            self.file, self.line = file, line
        return self


def forbidden(reason: str, remedy: str) -> RuleError:
    """The refusal of what a rule may never do, even in code that constants keep from running."""
    error = RuleError(reason, remedy)
    error._in_dead_code_too = True
    return error


class BadAttribute(InvalidArgument, AttributeError):
    """An attribute that doesn't exist, or can't be assigned."""
