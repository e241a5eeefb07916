package registry

import (
	"context"
	"os"
)

const smallPythonPackage = "six"

// startPip runs the installed pip or, if there is none, the one that ensurepip would install. It is for a Python
// that has not read its .pth files, which lead into every project that was installed with `pip install -e`.
const startPip = `import glob, os, runpy, site, sys, sysconfig
sys.path += [site.getusersitepackages()] + site.getsitepackages()
bundled = os.path.join(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
for folder in filter(None, [sysconfig.get_config_var("WHEEL_PKG_DIR"), bundled]):
    sys.path += glob.glob(os.path.join(glob.escape(folder), "pip-*.whl"))
runpy.run_module("pip", run_name="__main__", alter_sys=True)
`

// fetchWithPip downloads from one index at a time. Given them all, pip would show the file host of only one.
func fetchWithPip(ctx context.Context, p *probe) error {
	// To pip an empty variable is one that is not set, so a list is emptied by naming a place with no packages.
	if err := p.write(map[string]string{"nothing/index.html": ""}); err != nil {
		return err
	}
	p.set(
		"PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1", "PIP_REQUIRE_VIRTUALENV=0", "PIP_REQUIRE_HASHES=0",
		"PIP_PROXY="+p.proxy.String(), "PIP_FIND_LINKS="+p.in("nothing"),
	)
	sources := readPipSources(p.settings)
	if len(sources.extraIndexes) > 0 {
		p.set("PIP_EXTRA_INDEX_URL=file://" + p.in("nothing"))
	}

	return tryEach(ctx, append([]string{sources.index}, sources.extraIndexes...), func(index string) error {
		destination, err := os.MkdirTemp(p.folder, "wheels")
		if err != nil {
			return err
		}
		p.set("PIP_INDEX_URL=" + index)
		_, err = p.run(ctx, p.path, "-I", "-S", "-c", startPip, "download", "--dest", destination,
			"--no-cache-dir", "--retries=0", "--no-deps", "--only-binary=:all:", smallPythonPackage)
		return err
	})
}

func fetchWithUV(ctx context.Context, p *probe) error {
	p.set("UV_CACHE_DIR="+p.in("cache"), "UV_PYTHON_DOWNLOADS=never", "UV_HTTP_RETRIES=0", "UV_FIND_LINKS=")
	python, err := choosePythonForUV(ctx, p)
	if err != nil {
		return err
	}

	// The strategy has it ask every index, and not stop at the first that has the package.
	argv := []string{
		p.path, "pip", "install", smallPythonPackage, "--target", p.in("packages"),
		"--no-deps", "--only-binary=:all:", "--index-strategy=unsafe-best-match",
	}
	_, err = p.run(ctx, append(argv, python...)...)
	return err
}

// choosePythonForUV returns uv's options for a Python that has no project installed in it, since uv starts it.
func choosePythonForUV(ctx context.Context, p *probe) ([]string, error) {
	if python := p.program("python3", "python"); python != "" {
		_, err := p.run(ctx, python, "-I", "-S", "-m", "venv", "--without-pip", p.in("venv"))
		return []string{"--python", p.in("venv/bin/python")}, err
	}

	// That leaves uv's own, into which it installs nothing.
	if p.untrusted.reachedBy(p.place("XDG_DATA_HOME", ".local/share") + "/uv/python") {
		p.set("UV_PYTHON_INSTALL_DIR=" + p.in("python"))
	}
	return []string{"--system"}, nil
}
