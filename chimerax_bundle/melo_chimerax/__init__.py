"""MELO for ChimeraX. Every start imports this file, so the rest waits until it is used."""

from collections.abc import Iterable
from typing import Any

from chimerax.core.models import RESTORED_MODEL_TABLE
from chimerax.core.toolshed import BundleAPI


class _MeloAPI(BundleAPI):
    api_version = 1

    @staticmethod
    def initialize(session: Any, bundle_info: Any) -> None:
        session.triggers.add_handler(RESTORED_MODEL_TABLE, _models_read)
        session.triggers.add_handler("end restore session", _session_opened)

    @staticmethod
    def finish(session: Any, bundle_info: Any) -> None:
        """Nothing is held that must be given back."""

    @staticmethod
    def register_command(bundle_info: Any, command_info: Any, logger: Any) -> None:
        from .commands import register_command

        register_command(command_info.name, logger)

    @staticmethod
    def start_tool(session: Any, bundle_info: Any, tool_info: Any) -> Any:
        from .instance import instance_for

        instance_for(session).show_panel()
        return instance_for(session).tool

    @staticmethod
    def run_provider(session: Any, name: str, manager: Any, **details: Any) -> None:
        from .instance import instance_for

        instance_for(session).press_button()


def _carries_results(models: Iterable[Any]) -> bool:
    return any(hasattr(model, "_melo_session") for model in models)  # storage.SESSION_ATTRIBUTE


def _models_read(trigger: str, table: dict[Any, Any]) -> None:
    if _carries_results(table.values()):
        from .storage import drop_plain_key

        drop_plain_key(table)


def _session_opened(trigger: str, session: Any) -> None:
    if _carries_results(session.models.list()):
        from .instance import instance_for

        instance_for(session).restore()


bundle_api = _MeloAPI()
