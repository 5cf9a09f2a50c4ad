package e2e

import (
	"testing"

	"bridge/e2e/fake/model"
	"bridge/search/embed/embedtest"
)

func TestDoctorSaysWhetherAProfileEmbeds(t *testing.T) {
	b := newBridge(t)
	b.model.Script(passesTheTest)
	b.ends(0, []string{"doctor"}, "words only, since search.model is off")
	b.unset("BRIDGE_SEARCH_")
	b.set("BRIDGE_PROFILES_VECTORS_BASE_URL="+b.model.URL, "BRIDGE_PROFILES_VECTORS_MODEL="+model.Name, "BRIDGE_ROLES_EMBEDDING=vectors")
	b.ends(1, []string{"doctor"}, "FAIL  search", "no such model")
	b.set("BRIDGE_PROFILES_VECTORS_MODEL=" + model.EmbeddingName)
	b.ends(0, []string{"doctor"}, "search by meaning works, with "+model.EmbeddingName)
	b.set("BRIDGE_ROLES_UTILITY=vectors")
	b.ends(1, []string{"doctor"}, "roles.utility names no profile")
}

func TestDoctorSaysWhetherTheLocalModelEmbeds(t *testing.T) {
	b := newBridge(t)
	embedtest.Real(t)
	b.model.Script(passesTheTest)
	b.unset("BRIDGE_SEARCH_")
	b.ends(0, []string{"doctor"}, "search by meaning works, with granite-multilingual")
	b.set("HOME="+t.TempDir(), "XDG_CACHE_HOME="+t.TempDir())
	b.ends(0, []string{"doctor"}, "warn  search", "until the server has downloaded")
}
