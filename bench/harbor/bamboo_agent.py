"""bamboo as an agent of Harbor. docs/scoring.md says how to run it."""

import asyncio
import json
import shlex
import tempfile
from pathlib import Path
from typing import override

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.agents.options import InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from harbor.models.trajectories import Trajectory
from pydantic import Field

BUILT_BINARY = Path(__file__).resolve().parents[2] / "bin" / "bamboo"

# These are paths in the task's environment.
BINARY = "/installed-agent/bamboo"
INSTRUCTION = "/installed-agent/instruction.txt"

# A task gets the variables of its model's provider, and no other's key.
PROVIDER_VARIABLES = {
    "anthropic": ["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"],
    "openai": ["OPENAI_API_KEY", "OPENAI_BASE_URL"],
    "openrouter": ["OPENROUTER_API_KEY"],
    "deepseek": ["DEEPSEEK_API_KEY"],
    "gemini": ["GEMINI_API_KEY"],
    "ollama": ["OLLAMA_HOST"],
    "llamacpp": ["LLAMA_API_KEY", "LLAMACPP_BASE_URL"],
    "compat": ["BAMBOO_API_KEY"],
}

# bamboo exits within 10 s of a signal.
STOP_SECONDS = 12
EXPORT_SECONDS = 60


class BambooOptions(InstalledAgentOptions):
    """What `--ak NAME=VALUE` can set."""

    binary: Path = Field(default=BUILT_BINARY, description="A static build of bamboo for the task's platform.")
    flags: str = Field(default="", description="More flags for `bamboo run`, quoted as for a shell.")


class Bamboo(BaseInstalledAgent):
    """Uploads the binary, runs it on the instruction, and exports the session however the run ends."""

    capabilities = AgentCapabilities(atif=True)
    options_model = BambooOptions
    options: BambooOptions

    @staticmethod
    @override
    def name() -> str:
        return "bamboo"

    @override
    def get_version_command(self) -> str:
        return f"{BINARY} version"

    @override
    def parse_version(self, stdout: str) -> str:
        return stdout.split()[1]

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        if not self.options.binary.is_file():
            raise RuntimeError(f"{self.options.binary} does not exist; run `make build`, or pass --ak binary=FILE")
        await environment.upload_file(self.options.binary, BINARY)
        await self.exec_as_root(environment, f"chmod 755 {BINARY}")

        # Without certificates bamboo cannot reach a provider, and a bare image has none.
        certificates = await environment.exec("ls /etc/ssl/certs/ca-*.crt")
        if certificates.return_code != 0:
            await self.ensure_system_dependencies(environment, ("ca_certificates",))

    @override
    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        command = shlex.join(self._command())
        await self._upload_instruction(environment, instruction)
        try:
            await self.exec_as_agent(
                environment,
                f"echo $$ >{self._log('pid')}; exec {command} <{INSTRUCTION} >{self._log('events.jsonl')}",
                env=self._provider_variables(),
            )
        except asyncio.CancelledError:
            await self._stop(environment)
            raise
        finally:
            await self._export(environment)

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        path = self.logs_dir / "trajectory.json"
        if not path.exists():
            return
        totals = Trajectory.model_validate_json(path.read_bytes()).final_metrics
        if totals is not None:
            context.n_input_tokens = totals.total_prompt_tokens
            context.n_cache_tokens = totals.total_cached_tokens
            context.n_output_tokens = totals.total_completion_tokens
            context.cost_usd = totals.total_cost_usd

    def _command(self) -> list[str]:
        if not self.model_name:
            raise ValueError("bamboo needs a model; pass -m PROVIDER/ID")
        # The task's container is the sandbox, and there is nobody to ask.
        command = [BINARY, "run", "--stdin", "--output=stream-json", "--permission-mode=full", "--sandbox=none"]
        command.append(f"--model={self.model_name}")
        if self.options.reasoning_effort:
            command.append(f"--thinking={self.options.reasoning_effort}")
        return command + shlex.split(self.options.flags)

    def _provider_variables(self) -> dict[str, str]:
        provider = (self.model_name or "").partition("/")[0]
        return {name: value for name in PROVIDER_VARIABLES.get(provider, []) if (value := self._get_env(name))}

    def _log(self, name: str) -> str:
        """Return the path of a file among the agent's logs, as one word for a shell."""
        return shlex.quote(str(self.environment_logs_dir / name))

    async def _upload_instruction(self, environment: BaseEnvironment, instruction: str) -> None:
        """Send the instruction as a file, so that no shell reads it and no limit on arguments applies."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "instruction.txt")
            path.write_text(instruction, encoding="utf-8")
            await environment.upload_file(path, INSTRUCTION)
        await self.exec_as_root(environment, f"chmod 644 {INSTRUCTION}")

    async def _stop(self, environment: BaseEnvironment) -> None:
        """End a run whose time is up. Harbor only stops waiting, so bamboo would work on while it is graded."""
        await environment.exec(
            f'pid=$(cat {self._log("pid")}) && kill "$pid" && '
            f'for _ in $(seq {STOP_SECONDS}); do kill -0 "$pid" || break; sleep 1; done'
        )

    async def _export(self, environment: BaseEnvironment) -> None:
        """Save the trajectory among the logs. A failure is only logged, so as not to hide how the run ended."""
        start = await environment.exec(f"""grep -m 1 '^{{"type":"run_start"' {self._log("events.jsonl")}""")
        if start.return_code != 0 or not start.stdout:
            self.logger.warning("bamboo did not start its task, so there is no trajectory")
            return
        session = shlex.quote(json.loads(start.stdout)["session"])
        exported = await environment.exec(
            f"{BINARY} sessions export {session} --format atif --image-dir images >trajectory.part && "
            "mv trajectory.part trajectory.json",
            cwd=str(self.environment_logs_dir),
            timeout_sec=EXPORT_SECONDS,
        )
        if exported.return_code != 0:
            self.logger.warning("bamboo could not export its session: %s", exported.stderr or exported.stdout)
