"""MELO for ChimeraX. Every start imports this file, so the rest waits until it is used."""

from typing import Any

from chimerax.core.toolshed import BundleAPI


class _MeloAPI(BundleAPI):
    api_version = 1

    @staticmethod
    def initialize(session: Any, bundle_info: Any) -> None:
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


def _session_opened(trigger: str, session: Any) -> None:
    if any(hasattr(model, "_melo_session") for model in session.models.list()):  # storage.SESSION_ATTRIBUTE
        from .instance import instance_for

        instance_for(session).restore()


bundle_api = _MeloAPI()
