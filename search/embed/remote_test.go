package embed_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"bridge/config"
	"bridge/db"
	"bridge/db/dbtest"
	"bridge/e2e/fake/model"
	"bridge/llm/models"
	"bridge/search/embed"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

// atServer returns settings whose embedding profile is at a new server.
func atServer(t *testing.T) (config.Config, *model.Server, *db.Queries) {
	database, err := db.Open(t.Context(), dbtest.Migrated(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(database.Close)
	server := model.New(t)
	profile := config.LLM{BaseURL: server.URL, APIKey: model.Key, Model: model.EmbeddingName}
	return config.Config{Profiles: map[string]config.LLM{"vectors": profile}, Roles: config.Roles{Embedding: "vectors"}}, server, database.Queries
}

func TestAProfileEmbedsAnyNumberOfAnyTextsInOrder(t *testing.T) {
	settings, _, q := atServer(t)
	e := embed.New(settings, q)
	texts := []string{"", strings.Repeat("长", 5000)}
	for i := range 70 {
		texts = append(texts, fmt.Sprint("word ", strings.Repeat("a", i)))
	}
	for i, vector := range embedAll(t, e, texts...) {
		if !slices.Equal(vector, query(t, e, texts[i])) {
			t.Errorf("text %d has another's vector", i)
		}
	}
}

func TestAProfileIsSentNoSecretNorAPartOfOne(t *testing.T) {
	settings, server, q := atServer(t)
	e := embed.New(settings, q)
	query(t, e, "The key is "+model.Key)
	embedAll(t, e, strings.Repeat("a ", 994)+model.Key)
	if sent := server.Embedded(); len(sent) != 2 || strings.Contains(strings.Join(sent, " "), model.Key[:10]) {
		t.Errorf("the server got %q", sent)
	}
}

func TestAProfilesCallsCountAgainstTheBudget(t *testing.T) {
	settings, _, q := atServer(t)
	settings.Budget.DailyTokens = 3
	e := embed.New(settings, q)
	embedAll(t, e, "This text has more than three tokens.")
	if _, err := e.Query(t.Context(), "More."); !errors.Is(err, models.ErrBudget) {
		t.Errorf("got %v", err)
	}
}

func TestSettingsSayWhereTextsGo(t *testing.T) {
	settings := config.Config{Profiles: map[string]config.LLM{"far": {Model: "a"}, "near": {Model: "b", Local: true}}}
	names := map[string]bool{}
	for role, local := range map[string]bool{"": true, "far": false, "near": true} {
		settings.Roles.Embedding, settings.Search.Model = role, ""
		e := embed.New(settings, nil)
		if e.Local() != local || names[e.Name()] {
			t.Errorf("%q is named %q, and Local is %v", role, e.Name(), e.Local())
		}
		names[e.Name()] = true
		if settings.Search.Model = "off"; embed.New(settings, nil) != nil {
			t.Errorf("%q embeds though search.model is off", role)
		}
	}
}
