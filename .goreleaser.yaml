# Builds the archives and the Debian packages into dist/. See docs/install.md.
version: 2
project_name: bridge

before:
  hooks:
    - go run ./packaging build

builds:
  - main: ./cmd/bridge
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    files:
      - README.md
      - CHANGELOG.md
      - LICENSE
      - docs/*.md
      - docs/*.png
      - { src: build/THIRD_PARTY.txt, strip_parent: true }
      - { src: build/completions/*, dst: completions }

# go-aac is under the LGPL, so whoever gets a binary must be able to get its source, and Bridge's.
source:
  enabled: true
  name_template: "{{ .ProjectName }}_{{ .Version }}_source"
  prefix_template: "{{ .ProjectName }}_{{ .Version }}_source/"
  files:
    - { src: build/go-aac.zip, strip_parent: true }

# iproute2 has a program named bridge too. So all but the binary is named bridge-assistant, and
# the binary answers to that name as well.
nfpms:
  - package_name: bridge-assistant
    formats: [deb]
    file_name_template: "{{ .PackageName }}_{{ .Version }}_{{ .Arch }}"
    maintainer: The Bridge authors
    section: net
    priority: optional
    license: MIT
    description: |-
      self-hosted assistant for Telegram, Discord, email and voice notes
      Bridge works on your files, tasks, mail and calendar. It shows a preview before
      anything risky, waits for your decision, and afterwards offers Undo.
      Its program is bridge-assistant, and also bridge, a name that iproute2 shares.
    # procps has the kill that the unit reloads with.
    dependencies: [libc6, libstdc++6, ca-certificates, passwd, procps]
    recommends: [postgresql (>= 15), espeak-ng]
    suggests: [ffmpeg, fonts-dejavu-core, fonts-wqy-microhei]
    scripts:
      postinstall: packaging/debian/postinst
      preremove: packaging/debian/prerm
      postremove: packaging/debian/postrm
    contents:
      - { src: bridge, dst: /usr/bin/bridge-assistant, type: symlink }
      - { src: packaging/bridge-assistant.service, dst: /usr/lib/systemd/system/bridge-assistant.service }
      - { src: build/completions/bridge-assistant.bash, dst: /usr/share/bash-completion/completions/bridge-assistant }
      - { src: build/completions/bridge-assistant.zsh, dst: /usr/share/zsh/vendor-completions/_bridge-assistant }
      - { src: build/completions/bridge-assistant.fish, dst: /usr/share/fish/vendor_completions.d/bridge-assistant.fish }
      - { src: LICENSE, dst: /usr/share/doc/bridge-assistant/copyright }
      - { src: build/THIRD_PARTY.txt, dst: /usr/share/doc/bridge-assistant/THIRD_PARTY.txt }
      - { src: README.md, dst: /usr/share/doc/bridge-assistant/README.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/bridge-assistant/CHANGELOG.md }
      - { src: docs/*.md, dst: /usr/share/doc/bridge-assistant/docs/ }
      - { src: docs/*.png, dst: /usr/share/doc/bridge-assistant/docs/ }

checksum:
  name_template: checksums.txt

# Nothing is published from here.
release:
  disable: true
changelog:
  disable: true
