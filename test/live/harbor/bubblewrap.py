"""An environment for Harbor that needs no Docker: a temporary folder as /, with this machine's programs."""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities


class Bubblewrap(BaseEnvironment):
    @staticmethod
    def type():
        return "bubblewrap"

    @property
    def capabilities(self):
        return EnvironmentCapabilities()

    def _validate_definition(self):
        """The task's image is not used."""

    def _outside(self, path):
        return self.root / str(path).lstrip("/")

    async def start(self, force_build):
        self.root = Path(tempfile.mkdtemp(prefix="bamboo-harbor-"))
        for folder in ["app", "root", "tmp", "logs/agent", "logs/verifier", "logs/artifacts"]:
            self._outside(folder).mkdir(parents=True)

    async def stop(self, delete):
        shutil.rmtree(self.root)

    async def upload_file(self, source_path, target_path):
        shutil.copyfile(source_path, self._outside(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self._outside(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copyfile(self._outside(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self._outside(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        """As with `docker exec`, the command goes on if the caller stops waiting for it."""
        mounts = ["--bind", self.root, "/", "--dev", "/dev", "--bind", "/proc", "/proc"]
        for folder in ["/usr", "/etc", "/bin", "/lib", "/lib64"]:
            mounts += ["--ro-bind-try", folder, folder]
        process = await asyncio.create_subprocess_exec(
            os.environ["BWRAP"],
            *mounts,
            *["--chdir", cwd or "/app", "bash", "-c", command],
            env={"PATH": "/usr/bin:/bin", "HOME": "/root", **(self._merge_env(env) or {})},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        stdout, stderr = await asyncio.wait_for(process.communicate(), timeout_sec)
        return ExecResult(stdout=stdout.decode(), stderr=stderr.decode(), return_code=process.returncode)
