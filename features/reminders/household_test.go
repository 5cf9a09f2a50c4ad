package reminders

import "testing"

func TestAReceiverIsPickedOnlyWhenPlainlyNamed(t *testing.T) {
	all := numberNamesakes([]receiver{
		{name: "Ann Lee", person: 1}, {name: "Bob", person: 2}, {name: "Bob", person: 3},
		{name: "family (Ann Lee, Bob)", group: 1}, {name: "group (Bob, Eve)", group: 2},
	})
	for said, want := range map[string]string{
		"ann": "Ann Lee", "Bob": "", "Bob 2": "Bob 2", "Eve": "", "Zed": "", "the group": "",
		"the family": "family (Ann Lee, Bob)", "our family chat": "family (Ann Lee, Bob)", "the group with Eve": "group (Bob, Eve)",
	} {
		var got string
		if picked := pickReceiver(said, all); picked != nil {
			got = picked.name
		}
		if got != want {
			t.Errorf("%q picks %q, want %q", said, got, want)
		}
	}
}
