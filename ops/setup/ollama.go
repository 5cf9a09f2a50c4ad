package setup

import (
	"context"
	"net"
	"net/url"
	"runtime"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"bridge/internal/progress"
	"bridge/llm/ollama"
	"bridge/ops/doctor"
)

// download is a model in Ollama's library that calls tools.
type download struct {
	name string
	size uint64
	// memory is what a machine needs to hold the model with this context, beside Bridge, its speech model and the system.
	memory  uint64
	context int
}

// downloads has the largest first. A machine reports a little less memory than it is sold with.
var downloads = []download{
	{"gpt-oss:20b", 14e9, 30e9, 32768},
	{"qwen3:8b", 5.2e9, 15e9, 16384},
	{"granite3.3:2b", 1.5e9, 7e9, 16384},
	{"granite3.3:2b", 1.5e9, 0, 8192},
}

// fitting returns the models that fit in the memory, largest first, each with the largest context that fits.
func fitting(memory uint64) []download {
	fit := slices.DeleteFunc(slices.Clone(downloads), func(d download) bool { return d.memory > memory })
	return slices.CompactFunc(fit, func(a, b download) bool { return a.name == b.name })
}

// downloadModel has Ollama fetch a model for a section. It returns no answers if the person goes back.
func (w *Wizard) downloadModel(ctx context.Context, section string) (answers, error) {
	address, ok := localAddress(getenv(w.Environ, ollamaServer.hostVar), ollamaServer.port)
	if !ok {
		w.Printf("OLLAMA_HOST is not an address. Unset it, or give it a value such as 127.0.0.1:11434.\n")
		return nil, nil
	}
	baseURL := address.JoinPath("v1").String()
	for !ollama.Runs(ctx, baseURL) {
		w.Printf("\nOllama runs models on your own machine, and is free. It does not answer at %s.\n", address.Host)
		if runtime.GOOS == "linux" {
			w.Printf("In another terminal, install and start it with:\n  %s\n", "curl -fsSL https://ollama.com/install.sh | sh")
		} else {
			w.Printf("Get it from %s, and open it.\n", "https://ollama.com/download")
		}
		w.Printf("If it is installed, start it with `ollama serve`.\n")
		if again, err := w.Confirm(ctx, "Look for it again?", true); err != nil || !again {
			return nil, err
		}
	}
	chosen, err := w.chooseDownload(ctx, address)
	if err != nil || chosen.name == "" {
		return nil, err
	}
	what := say.Sprintf("Downloading %s", chosen.name)
	end := progress.Start(what)
	err = ollama.Pull(ctx, baseURL, chosen.name, func(done, total int64) { progress.Report(what, done, total) })
	end()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		w.Printf("The download failed: %s\n", doctor.ModelFault(err))
		w.Printf("Check the name, the network and the free disk space. The next try goes on where this one stopped.\n")
		return nil, nil
	}
	given := answers{section + ".provider": "openai", section + ".base_url": baseURL, section + ".model": chosen.name}
	if chosen.context > 0 {
		given[section+".context_tokens"] = strconv.Itoa(chosen.context)
	}
	return given, nil
}

// chooseDownload proposes the largest model that fits. Its result has no name if the person goes back.
func (w *Wizard) chooseDownload(ctx context.Context, server *url.URL) (download, error) {
	offered := fitting(w.Memory)
	question := say.Sprintf("This machine has %s of memory. Which model? A smaller one answers sooner, but makes more mistakes.",
		humanize.IBytes(w.Memory))
	if host := server.Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		offered = fitting(downloads[0].memory)
		slices.Reverse(offered)
		question = say.Sprintf("Which model? The machine at %s needs about twice its size in free memory.", host)
	}
	var labels []string
	for _, d := range offered {
		labels = append(labels, say.Sprintf("%s, a download of %s", d.name, humanize.Bytes(d.size)))
	}
	at, err := w.Choose(ctx, question, append(labels, "Another, by name")...)
	if err != nil || at < len(offered) {
		return offered[at], err
	}
	name, err := w.Ask(ctx, "The model's name, or Enter to go back", "")
	return download{name: name}, err
}

// tryErrands shows how well the main model works. The server then also holds the prompt, so the first message is quick.
func (w *Wizard) tryErrands(ctx context.Context) error {
	w.Printf("The model now tries a few everyday errands, and changes nothing. Without a graphics card, that takes minutes.\n")
	finding := w.Doctor.Errands(ctx, w.Settings)
	if ctx.Err() == nil {
		w.Printf("Result: %s\n", finding.Text)
	}
	return ctx.Err()
}
