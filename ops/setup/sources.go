package setup

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"bridge/config"
)

const findTimeout, listTimeout = 2 * time.Second, 20 * time.Second

const (
	triedModels = 3
	// versionLength is how many of the numbers in a name count.
	versionLength = 3
)

// source is a place that serves models.
type source struct {
	label string
	config.LLM
	// preferred matches the names of a family that is good at tools and fairly priced. Among
	// those of one version, a name that matches its group comes first.
	preferred string
}

type service struct {
	name, provider, url, preferred string
	// keyVars may hold the key, and urlVar the address of a gateway that the key is meant for.
	keyVars []string
	urlVar  string
}

var services = []service{
	{"Anthropic", "anthropic", "https://api.anthropic.com", `^claude-sonnet-\d`, []string{"ANTHROPIC_API_KEY"}, "ANTHROPIC_BASE_URL"},
	{"OpenAI", "openai", "https://api.openai.com/v1", `^gpt-[\d.]+-(?:(terra|mini)|luna)$`, []string{"OPENAI_API_KEY"}, "OPENAI_BASE_URL"},
	{"OpenRouter", "openai", "https://openrouter.ai/api/v1", `^anthropic/claude-sonnet-[\d.]+$`, []string{"OPENROUTER_API_KEY"}, ""},
	{"Gemini", "openai", "https://generativelanguage.googleapis.com/v1beta/openai", `^gemini-[\d.]+-flash$`,
		[]string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, ""},
	{"Groq", "openai", "https://api.groq.com/openai/v1", `gpt-oss-\d+b$`, []string{"GROQ_API_KEY"}, ""},
	{"Mistral", "openai", "https://api.mistral.ai/v1", `^mistral-medium-latest$`, []string{"MISTRAL_API_KEY"}, ""},
	{"DeepSeek", "openai", "https://api.deepseek.com/v1", `chat|flash`, []string{"DEEPSEEK_API_KEY"}, ""},
	{"xAI", "openai", "https://api.x.ai/v1", `^grok-[\d.]+$`, []string{"XAI_API_KEY"}, ""},
}

func (s service) source(key string) source {
	return source{s.name, config.LLM{Provider: s.provider, BaseURL: s.url, APIKey: key}, s.preferred}
}

type localServer struct{ name, hostVar, port string }

var ollamaServer = localServer{"Ollama", "OLLAMA_HOST", "11434"}

var localServers = []localServer{
	ollamaServer,
	{"LM Studio", "LM_STUDIO_HOST", "1234"},
	{"llama-server", "LLAMA_SERVER_HOST", "8080"},
	{"llama-server", "LLAMA_SERVER_HOST", "9931"}, // its newer default
}

func getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// keysIn returns the services that have a key in the environment. It contacts none of them.
func keysIn(environ []string) (found []source) {
	for _, s := range services {
		at := slices.IndexFunc(s.keyVars, func(name string) bool { return getenv(environ, name) != "" })
		if at < 0 {
			continue
		}
		next := s.source(getenv(environ, s.keyVars[at]))
		if gateway := getenv(environ, s.urlVar); s.urlVar != "" && gateway != "" {
			address, ok := parseAddress(gateway)
			if !ok {
				continue
			}
			next.BaseURL = address.String()
			next.label = say.Sprintf("%s at %s", s.name, address.Host)
		}
		next.label = say.Sprintf("%s, with the key in %s", next.label, s.keyVars[at])
		found = append(found, next)
	}
	return found
}

// localSources returns each address at which a local server may be.
func localSources(environ []string) (sources []source) {
	for _, server := range localServers {
		if address, ok := localAddress(getenv(environ, server.hostVar), server.port); ok {
			sources = append(sources, source{
				label: say.Sprintf("%s at %s", server.name, address.Host),
				LLM:   config.LLM{Provider: "openai", BaseURL: address.JoinPath("v1").String()},
			})
		}
	}
	return slices.Compact(sources) // a variable that gives the port makes both of llama-server's the same
}

// runningServers returns the local servers that list a model. It sends them no key.
func (w *Wizard) runningServers(ctx context.Context) []source {
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	found := localSources(w.Environ)
	var probes sync.WaitGroup
	for i, s := range found {
		probes.Go(func() {
			if names, _ := w.models(ctx, s); len(names) == 0 {
				found[i] = source{}
			}
		})
	}
	probes.Wait()
	return slices.DeleteFunc(found, func(s source) bool { return s.label == "" })
}

// localAddress reads a variable as Ollama does: the scheme, host and port are each optional.
func localAddress(value, port string) (*url.URL, bool) {
	if strings.Contains(value, "://") {
		return parseAddress(value)
	}
	host, given, err := net.SplitHostPort(value)
	if err != nil {
		host = strings.Trim(value, "[]")
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return parseAddress("http://" + net.JoinHostPort(host, cmp.Or(given, port)))
}

func parseAddress(text string) (*url.URL, bool) {
	address, err := url.Parse(strings.TrimRight(text, "/"))
	return address, err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

// models returns the names of the chat models, with the preferred first, newest version first.
func (w *Wizard) models(ctx context.Context, s source) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	names, err := w.ListModels(ctx, s.LLM)
	otherKind := regexp.MustCompile(`(?i)embed|rerank|whisper|tts|transcribe|audio|realtime|image|dall-e|moderation|guard`)
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == "" || otherKind.MatchString(name) || strings.ContainsFunc(name, unicode.IsControl)
	})
	ranks := map[string][]int{}
	for _, name := range names {
		ranks[name] = s.rank(name)
	}
	slices.SortStableFunc(names, func(a, b string) int { return slices.Compare(ranks[b], ranks[a]) })
	return names, err
}

// rank is higher for a model that is a better default, and nil for one that is not preferred.
func (s source) rank(name string) []int {
	match := regexp.MustCompile(s.preferred).FindStringSubmatch(name)
	if s.preferred == "" || match == nil {
		return nil
	}
	rank := make([]int, versionLength+1)
	copy(rank[:versionLength], version(name))
	if len(match) > 1 && match[1] != "" {
		rank[versionLength] = 1
	}
	return rank
}

// workingFirst moves to the front the best of the preferred models that passes a test. A provider
// lists models that the account may not use.
func (s source) workingFirst(names []string, passes func(config.LLM) bool) {
	if len(names) < 2 || s.rank(names[1]) == nil {
		return // there is no other to prefer
	}
	for i, name := range names[:min(len(names), triedModels)] {
		s.Model = name
		if s.rank(name) != nil && passes(s.LLM) {
			copy(names[1:], names[:i])
			names[0] = name
			return
		}
	}
}

// version returns the numbers in a name, without dates.
func version(name string) (numbers []int) {
	for digits := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < '0' || r > '9' }) {
		if number, _ := strconv.Atoi(digits); len(digits) < 4 {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
