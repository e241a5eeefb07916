version: 2
project_name: bamboo

before:
  hooks: [go run ./scripts/manual]

builds:
  - &program
    id: bamboo
    main: ./cmd/bamboo
    binary: bamboo
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/bamboo/bamboo/internal/version.release={{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"
  - <<: *program
    id: bamboo-temporal
    main: ./cmd/bamboo-temporal
    binary: bamboo-temporal

archives:
  - formats: [tar.gz]
    format_overrides: [{goos: windows, formats: [zip]}]
    files:
      - LICENSE
      - README.md
      - docs/*
      - share/**/*
      - {src: internal/highlight/lexers/LICENSE, dst: LICENSE.chroma}

nfpms:
  - formats: [deb, rpm]
    description: A coding and ops agent that can be left alone with a job
    maintainer: The bamboo project
    homepage: https://github.com/bamboo/bamboo
    license: MIT
    section: devel
    recommends: [git, ca-certificates]
    contents:
      - {src: share/man/*, dst: /usr/share/man/man1/}
      - {src: docs/*, dst: /usr/share/doc/bamboo/}
      - {src: LICENSE, dst: /usr/share/doc/bamboo/copyright}
      - {src: internal/highlight/lexers/LICENSE, dst: /usr/share/doc/bamboo/copyright.chroma}
      - {src: share/completions/bamboo.bash, dst: /usr/share/bash-completion/completions/bamboo}
      - {src: share/completions/bamboo.fish, dst: /usr/share/fish/vendor_completions.d/bamboo.fish}
      - {src: share/completions/_bamboo, dst: /usr/share/zsh/vendor-completions/_bamboo, packager: deb}
      - {src: share/completions/_bamboo, dst: /usr/share/zsh/site-functions/_bamboo, packager: rpm}
      - {src: packaging/apparmor-profile, dst: /usr/share/bamboo/apparmor/bamboo, packager: deb}
    overrides:
      deb:
        scripts: {postinstall: packaging/postinst, postremove: packaging/postrm}

checksum:
  name_template: checksums.txt
