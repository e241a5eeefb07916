package registry

import (
	"context"
	"strings"
)

const smallNodePackage = "is-number@7.0.0"

// prepareNode makes the folder a project, so that no tool looks above it for one, and sets what the tools share.
// Any of them may be corepack in disguise, which would run a copy from its cache.
func prepareNode(p *probe) error {
	proxy := p.proxy.String()
	p.set(
		"COREPACK_HOME="+p.in("corepack"), "COREPACK_ENABLE_DOWNLOAD_PROMPT=0", "COREPACK_ENABLE_PROJECT_SPEC=0",
		"COREPACK_ENABLE_AUTO_PIN=0", "COREPACK_DEFAULT_TO_LATEST=0", "COREPACK_ENV_FILE=0",
		"NODE_DISABLE_COMPILE_CACHE=1", "DISABLE_V8_COMPILE_CACHE=1", "NODE_USE_ENV_PROXY=1",
	)
	options := []string{
		"cache=" + p.in("cache"), "logs_dir=" + p.in("logs"), "proxy=" + proxy, "https_proxy=" + proxy,
		"noproxy=none.invalid", "fetch_retries=0", "ignore_scripts=true", "update_notifier=false", "audit=false",
	}
	for _, option := range options {
		name, value, _ := strings.Cut("npm_config_"+option, "=")
		p.set(strings.ToUpper(name)+"="+value, name+"="+value, "p"+name+"="+value)
	}
	return p.write(map[string]string{"package.json": `{"name": "probe", "version": "0.0.0", "private": true}`})
}

func fetchWithNpm(ctx context.Context, p *probe) error {
	if err := prepareNode(p); err != nil {
		return err
	}
	_, err := p.run(ctx, p.path, "cache", "add", smallNodePackage)
	return err
}

func fetchWithPnpm(ctx context.Context, p *probe) error {
	if err := prepareNode(p); err != nil {
		return err
	}
	if err := p.write(map[string]string{"pnpm-workspace.yaml": "packages: ['.']\n"}); err != nil {
		return err
	}
	_, err := p.run(ctx, p.path, "add", "--dir", p.folder, "--workspace-root", "--store-dir", p.in("store"),
		"--config.cache-dir="+p.in("cache"), "--ignore-scripts", "--ignore-pnpmfile", smallNodePackage)
	return err
}

// fetchWithYarn asks Yarn for its registry before it fetches. A fetch reads the settings of every folder
// above its project, so the answer has to do where commands can write one of those.
func fetchWithYarn(ctx context.Context, p *probe) error {
	if err := prepareNode(p); err != nil {
		return err
	}
	if err := p.write(map[string]string{"yarn.lock": ""}); err != nil {
		return err
	}
	p.set(
		"YARN_IGNORE_PATH=1", "YARN_ENABLE_TELEMETRY=0", "YARN_ENABLE_SCRIPTS=0", "YARN_HTTP_RETRY=0",
		"YARN_CACHE_FOLDER="+p.in("cache"), "YARN_GLOBAL_FOLDER="+p.in("global"),
	)
	version, err := p.run(ctx, p.path, "--version")
	if err != nil {
		return err
	}

	// Berry refuses the variables that it does not know.
	key := "npmRegistryServer"
	if strings.HasPrefix(version, "1.") {
		key = "registry"
		p.set("YARN_PROXY="+p.proxy.String(), "YARN_IGNORE_SCRIPTS=true", "YARN_DISABLE_SELF_UPDATE_CHECK=true")
	}
	registry, err := p.run(ctx, p.path, "config", "get", key)
	if err != nil {
		return err
	}
	p.noteURLs(registry)
	if p.isExposed() {
		return nil
	}
	_, err = p.run(ctx, p.path, "add", smallNodePackage)
	return err
}

// fetchWithCorepack downloads Yarn 1 and Berry, which come from hosts of their own, and pnpm. It runs none.
func fetchWithCorepack(ctx context.Context, p *probe) error {
	if err := prepareNode(p); err != nil {
		return err
	}
	managers := []string{"yarn@1.22.22", "yarn@4.5.3", "pnpm@9.15.9"}
	if p.variable("COREPACK_NPM_REGISTRY") != "" {
		managers = managers[:1] // Then they all come from there.
	}
	return tryEach(ctx, managers, func(manager string) error {
		_, err := p.run(ctx, p.path, "install", "--global", "--cache-only", manager)
		return err
	})
}
