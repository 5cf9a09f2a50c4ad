package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/tools/documents"
)

const documentWorker = "document-worker"

func documentWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use: documentWorker, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return documents.ServeWorker(os.Stdin, os.Stdout) },
	}
}

func (h *home) documents(s feature.Services) feature.Feature {
	self, err := os.Executable()
	if err != nil {
		self = os.Args[0]
	}
	reader := documents.Reader{Worker: []string{self, documentWorker}, CacheDir: filepath.Join(h.Home, "cache"), UnpackedMiB: s.Limits.UnpackedMiB}
	return feature.Feature{Actions: []*action.Action{reader.Action()}}
}
