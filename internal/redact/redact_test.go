package redact

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// noise is n characters of a key. The keys are put together here, so that no scanner finds one.
func noise(n int) string { return strings.Repeat("q7Zk2Vb9Xw", 20)[:n] }

var secrets = map[string]string{
	"sk-proj-" + noise(48):                                   apiKey,
	"sk-ant-api03-" + noise(40) + "-" + noise(50):            apiKey,
	"sk_live_" + noise(24):                                   apiKey,
	"AKIA" + strings.ToUpper(noise(16)):                      apiKey,
	"AIza" + noise(35):                                       apiKey,
	"ghp_" + noise(36):                                       token,
	"github_pat_" + noise(22) + "_" + noise(59):              token,
	"xoxb-1234567890-1234567890-" + noise(24):                token,
	"eyJ" + noise(17) + ".eyJ" + noise(30) + "." + noise(43): token,
	"MT" + noise(24) + "." + noise(6) + "." + noise(38):      token,
	"123456789:AA" + noise(33):                               token,
	"perm:cm9vdA==.dG9rZW4=." + noise(28):                    token,
	pem("RSA ", "\n"):                                        privateKey,
	pem("OPENSSH ", "\r\n"):                                  privateKey,
	pem("", `\n`):                                            privateKey,
	strings.Split(pem("EC ", "\n"), "\nAb==")[0]:             privateKey,
	"4111111111111111":                                       cardNumber,
	"5555 5555 5555 4444":                                    cardNumber,
	"2200-0000-0000-0004":                                    cardNumber,
	"3782 822463 10005":                                      cardNumber,
	strings.ReplaceAll("6011 1111 1111 1117", " ", "\u00a0"): cardNumber,
}

func pem(kind, newline string) string {
	label := kind + "PRIVATE KEY-----"
	return strings.Join([]string{"-----BEGIN " + label, noise(64), noise(64), "Ab==", "-----END " + label}, newline)
}

func TestShapesAreReplacedWhole(t *testing.T) {
	for secret, kind := range secrets {
		for _, around := range []string{"@", "мой ключ:@.", `{"k":"a\n@"}`, "密钥@。", "paid @", "X=@\r\n", "`@`, @"} {
			got := New(nil).Text(strings.ReplaceAll(around, "@", secret))
			if got != strings.ReplaceAll(around, "@", "[redacted: "+kind+"]") || !Marked(got) || !slices.Equal(Kinds(got), []string{kind}) {
				t.Errorf("%q in %q became %q", secret, around, got)
			}
		}
	}
}

func TestSecretsAreFoundByWhatPrecedesThem(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://ann:p@ss1@db/x":              "postgres://ann:[redacted: password]@db/x",
		"Authorization: Bearer " + noise(32):     "Authorization: Bearer [redacted: token]",
		"AWS_SECRET_ACCESS_KEY=" + noise(40):     "AWS_SECRET_ACCESS_KEY=[redacted: secret]",
		`{"apiKey": "` + noise(32) + `"}`:        `{"apiKey": "[redacted: secret]"}`,
		"/bot123456789:AA" + noise(33) + "/send": "/bot[redacted: token]/send",
	} {
		if got := New(nil).Text(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"commit b09311b80581fac8c9e49ad904309a40719e47fc", "41111111-1111-1111-8111-111111111111", "/confirm " + rand.Text()[:16],
		"at 1798785931000123 in 1234567890123456789", "4111111111111112", "0.4111111111111111", "4111111111111111.5", "/orders/4111111111111111",
		`"order_id": 4111111111111111`, "postgres://postgres:postgres@db",
		"1999 4111 1111 1111 1111", "task-" + noise(40), "sk-ecdsa-sha2-nistp256-cert-v01@openssh.com", "data:image/png;base64," + noise(200),
		`if line == "-----BEGIN PRIVATE KEY-----" {`, "apiKey = loadBase64EncodedKeyFromDisk", "Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
		"postgres://user:password@host", "https://u:${PASS}@h", "http://host:8080/a@b", "next_page_token=" + noise(40), "[redacted: by me]",
	} {
		if got := New([]string{"short", "commit", ""}).Text(text); got != text || Marked(got) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestKnownValues(t *testing.T) {
	for _, test := range []struct{ text, values, want string }{
		{"ключ abc, abc", "abc", "ключ @, @"},
		{"abcdef!", "abc|abcdef", "@!"},
		{"-abcde-", "abcd|cde", "-@-"},
		{"token [redacted: secret]", "token|secret", "@ @"},
		{`/bot1%3Aa?p=x+y "a\"b"`, `1:a|x y|a"b`, `/bot@?p=@ "@"`},
		{"4111111111111111", "", "4111111111111111"},
	} {
		if got := Strict(strings.Split(test.values, "|")).Known(test.text); got != strings.ReplaceAll(test.want, "@", "[redacted: secret]") {
			t.Errorf("%q became %q", test.text, got)
		}
	}
}

func TestNoKnownValueIsLeft(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.StringMatching("[xy]{1,4}")).Draw(t, "values")
		got := Strict(values).Known(rapid.StringMatching("[xy ]*").Draw(t, "text"))
		if slices.ContainsFunc(values, func(value string) bool { return strings.Contains(got, value) }) {
			t.Fatalf("a value is left in %q", got)
		}
	})
}

func FuzzSecondPassChangesNothing(f *testing.F) {
	for secret := range secrets {
		f.Add("a://u:pw1@h password " + secret + " " + secret + "." + secret)
	}
	r := New([]string{"password", "redacted", noise(9)})
	f.Fuzz(func(t *testing.T, text string) {
		if once := r.Text(text); r.Text(once) != once {
			t.Errorf("%q became %q", once, r.Text(once))
		}
	})
}

func BenchmarkText(b *testing.B) {
	const message = "Please move the meeting with the supplier to 14:30 on 12 March 2027, send them https://example.com/agenda, " +
		"and remind me an hour before. Спасибо! The invoice number is 48213, for 1,250.00. "
	r := New([]string{noise(20), "1:" + noise(40), "another secret"})
	for name, text := range map[string]string{
		"message": message, "5MiB": strings.Repeat(message, 5<<20/len(message)), "50MiB": strings.Repeat(message, 50<<20/len(message)),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r.Text(text)
			}
		})
	}
}
