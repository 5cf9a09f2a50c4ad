package mailio

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"net/mail"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func parse(t *testing.T, raw string) *Mail {
	t.Helper()
	parsed, err := Parse([]byte(raw), 32)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestBodiesReadAsText(t *testing.T) {
	const html, flowed = "Content-Type: text/html\n\n", "Content-Type: text/plain; format=flowed"
	long := strings.Repeat("x", 5000)
	alternative := func(plain, rich string) string {
		return "Content-Type: multipart/alternative; boundary=b\n\n--b\n\n" + plain + "\n--b\n" + html + rich + "\n--b--\n"
	}
	for raw, want := range map[string]string{
		"\uFEFFFrom a@b Mon\nSubject: x\n\nGrüße\r\nzwei":                                                "Grüße\nzwei",
		"Content-Type: text/plain; charset=US-ASCII\n\nGrüße":                                            "Grüße",
		"Content-Type: text/plain; charset=windows-1251\n\n\xe4\xe0":                                     "да",
		"Content-Type: text/plain; charset=x-unknown\n\na\x00b\xff":                                      "ab\uFFFD",
		"Content-Type: text/plain charset=\"GB2312\"; charset=x\n\n\xca\xc7":                             "是",
		"Content-Type: text/plain; charset=iso-8859-1 (Latin)\n\n\x93a\x94":                              "“a”",
		"Content-Transfer-Encoding: Quoted-Printable\n\n" + long + "=3D=\n=ZZ\fend":                      long + "==ZZ\fend",
		"Content-Transfer-Encoding: base64\n\n aGVs\n\tbG8=!\n":                                          "hello",
		"Content-Transfer-Encoding: base64\n\naGU=\nbA==\nbG8=\n":                                        "hello",
		"Content-Transfer-Encoding: quoted-printable\n\ntext\n=":                                         "text",
		"Content-Type: text/plain; charset=ANSI_X3.4-1968\n\nда":                                         "да",
		"Content-Type: text/plain; charset=ascii\n\nда":                                                  "да",
		"Content-Type: text/plain; charset=hz-gb-2312\n\nyes":                                            "yes",
		"Content-Transfer-Encoding: 8bits\n\ntext":                                                       "text",
		"Content-Transfer-Encoding: base64\n\naGVsbG8":                                                   "hello",
		flowed + "\n\none \ntwo\n>a \n>b \n>>c\n From \n-- \nAnn":                                        "one two\n> a b \n>> c\nFrom \n-- \nAnn",
		flowed + "; DelSp=Yes\n\nlo \nng":                                                                "long",
		html + "<style>p{}</style>a  &amp;\nb<br>c<script>x</script>":                                    "a & b\nc",
		html + "<ol><li>a<li><b>b</b></ol><pre>x\n  y</pre>":                                             "1. a\n2. b\nx\n  y",
		html + `<a href="https://a.example">this</a> <a href="http://b">http://b</a>`:                    "this <https://a.example> http://b",
		html + "a<blockquote>b<blockquote>c</blockquote></blockquote>d":                                  "a\n> b\n> > c\nd",
		html + `<blockquote style="margin:0 0 0 40px;border:none">indented`:                              "indented",
		html + "yes<br>--&nbsp;<br>Ann":                                                                  "yes\n-- \nAnn",
		html + `<div id="Signature">typed into the signature</div>`:                                      "typed into the signature",
		html + `See<div class="gmail_quote"><div class="gmail_signature">Bob`:                            "See\nBob",
		html + "<table><tr><td>a<br>b<td><tr><td>c</table>":                                              "a\nb\nc",
		html + "<table><tr><th>From: <td>Bob<tr><th>To: <td>Ann</table>":                                 "From: Bob\nTo: Ann",
		html + `<img alt=✅ src=http://a> <img src=http://b width=1><img src=http://c width=400 alt=Map>`: "✅ [image: Map <http://c>]",
		alternative("plain", "rich"):                                                                     "plain",
		alternative(" ", "rich"):                                                                         "rich",
		alternative("yes\nAnn, CEO", `yes<div id="Signature">Ann, CEO</div>`):                            "yes",
	} {
		if got := parse(t, raw); strings.TrimSpace(got.Text) != want || got.Damaged {
			t.Errorf("%q gives %q (damaged: %t), want %q", raw, got.Text, got.Damaged, want)
		}
	}
}

func TestHTMLKeepsWhatChangesTheMeaning(t *testing.T) {
	for html, want := range map[string]string{
		"10<sup>6</sup> m<sup>-2</sup> x<sup>n+1</sup> H<sub>2</sub>O a<sub>i</sub> 4<sup>th</sup>":                  "10⁶ m⁻² x^(n+1) H₂O a_(i) 4th",
		`10<span style="Vertical-Align: super">3</span> CO<span style="vertical-align:sub">2</span>`:                 "10³ CO₂",
		`<s>1 </s>2 <del>3</del> <strike>4<br>5</strike>`:                                                            "~~1~~ 2 ~~3~~ ~~4~~\n~~5~~",
		`<ul><li style="text-decoration: underline line-through">milk<li>eggs</ul>`:                                  "- ~~milk~~\n- eggs",
		`<input type=checkbox checked>tea <input type=radio>rum`:                                                     "[x] tea [ ] rum",
		`<ul><li aria-checked=true><img alt=checked src="data:image/png;base64,YQ==">a<li aria-checked=false>b</ul>`: "- [x] a\n- [ ] b",
		`<span style='font-family:"Wingdings 2"'>R</span> a <font face=Wingdings>&#xf0fc;û</font>`:                   "☑ a ✓✗",

		"<table><caption>Rota<tr><th>Name<th>Mon<th>Tue<tr><td>Ann<td>&nbsp;<td>9<tr><td>Bo<td>9<td></table>": "Rota\n| Name | Mon | Tue |\n| Ann | | 9 |\n| Bo | 9 | |",
		"<table><tr><td rowspan=2>a<td colspan=2>b<tr><td><p>c<p>d<td>e|f</table>":                            "| a | b | b |\n| a | c<br>d | e\\|f |",
		"a<blockquote><table><tr><td>b<td><s>c</s></table></blockquote>":                                      "a\n> | b | ~~c~~ |",
		"<table><tr><td>Hi<table><tr><td>a<td>b</table><td>side</table>":                                      "Hi\n| a | b |\nside",
	} {
		// The text part is what a mail program makes of it, with the meaning lost.
		got := parse(t, "Content-Type: multipart/alternative; boundary=b\n\n--b\n\nplain\n--b\nContent-Type: text/html\n\n"+html+"\n--b--\n")
		if strings.TrimSpace(got.Text) != want || len(got.Files) > 0 {
			t.Errorf("%s gives %q and %d files, want %q", html, got.Text, len(got.Files), want)
		}
	}
}

func TestMergedCellsCannotMultiplyAMail(t *testing.T) {
	html := "<table><tr><td>a<td colspan=999999999 rowspan=999999999>" + strings.Repeat("b", 1000) + strings.Repeat("<tr><td>c", 5000)
	if got := len(parse(t, "Content-Type: text/html\n\n"+html).Text); got > 2*maxRepeatedBytes {
		t.Errorf("the text has %d bytes", got)
	}
}

func TestOnlyThePicturesOfAMarkedSignatureAreDropped(t *testing.T) {
	const img, signature = `<img src="cid:p%40x">`, `<div class="gmail_signature">`
	for html, want := range map[string]int{
		"Hi" + signature + img:           0,
		"Hi<br>-- <br>Ann<br>" + img:     0,
		"Hi<br>what is this<br>" + img:   1,
		"Hi<br>-- <br>Ann<br><br>" + img: 1,
		img + signature + img:            1,
		"Hi<br>Ann":                      1,
		"<table><tr><td>a<td>b" + img:    1,
		`Hi<div id="divRplyFwdMsg">From: Bob</div>` + signature + img: 1,
		`Hi<img src="data:image/png;base64,YQ==">` + img:              2,
		`<img src="data:image/png;base64,YQ==">` + signature + img:    1,
	} {
		parsed := parse(t, "Content-Type: multipart/related; boundary=b\n\n--b\nContent-Type: text/html\n\n"+html+
			"\n--b\nContent-Type: image/png\nContent-ID: <p@x>\n\nPNG\n--b--\n")
		if len(parsed.Files) != want {
			t.Errorf("%s gives %d files, want %d", html, len(parsed.Files), want)
		}
	}
}

func TestAnEmptyAttachmentIsPassedOn(t *testing.T) {
	parsed, err := ParseToPassOn([]byte("Content-Type: multipart/mixed; boundary=b\r\n\r\n"+
		"--b\r\nContent-Type: text/csv\r\nContent-Disposition: attachment; filename=none.csv\r\n\r\n\r\n"+
		"--b\r\nContent-Type: application/octet-stream\r\n\r\n\r\n--b--\r\n"), 8)
	if err != nil || len(parsed.Files) != 1 || parsed.Files[0].Name != "none.csv" || len(parsed.Files[0].Data) > 0 {
		t.Errorf("got %+v, %v", parsed, err)
	}
}

func TestAFileNameInAnyCharsetIsDecoded(t *testing.T) {
	for _, name := range []string{"filename*=ISO-8859-1''caf%E9.mp3", "filename*0*=iso-8859-1'fr'caf; filename*1*=%E9.mp3", "filename*=UTF-8''caf%C3%A9.mp3",
		"filename==?utf-8?q?caf=C3=A9.mp3?=", `filename=cafe.mp3; FILENAME*=utf-8''caf%C3%A9.mp3;`, `size=1 ; filename = "café.mp3" x`} {
		if got := parse(t, "Content-Type: audio/mpeg\nContent-Disposition: attachment; "+name+"\n\nx").Files[0].Name; got != "café.mp3" {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

func nested(depth int, attached bool, core string) []byte {
	var head, tail string
	for i := range depth {
		if attached {
			head += "Content-Type: message/rfc822\n\n"
		} else {
			head += fmt.Sprintf("Content-Type: multipart/mixed; boundary=b%[1]d.\n\n--b%[1]d.\n", i)
			tail = fmt.Sprintf("\n--b%d.--", i) + tail
		}
	}
	return []byte(head + "\n" + core + tail)
}

func TestNestingIsReadUpToTheLimitAndRefusedPastIt(t *testing.T) {
	for _, attached := range []bool{false, true} {
		for depth, want := range map[int]error{32: nil, 33: ErrTooDeep, 3000: ErrTooDeep} {
			if _, err := Parse(nested(depth, attached, "core"), 32); !errors.Is(err, want) {
				t.Errorf("%d levels (attached: %t) give %v", depth, attached, err)
			}
		}
	}
}

func TestNestedPartsThatAreNeverClosedAreRead(t *testing.T) {
	cut, _, _ := strings.Cut(string(nested(32, false, "core")), "re\n")
	if got := parse(t, cut).Text; got != "co" {
		t.Errorf("got %q", got)
	}
}

func TestADraftReadsBackAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		words := rapid.StringMatching(`[a-zя漢"=?.;\\]{1,40}( [a-zя漢]{1,90}){0,5}`)
		draft := Draft{
			From: []*mail.Address{{Address: "a@x"}}, To: []*mail.Address{{Address: "b@x"}}, ID: "id@x",
			Subject: words.Draw(rt, "subject") + "\r\nBcc: c@x", Text: words.Draw(rt, "text") + "\n.\nend", HTML: "<p>rich",
			Files: []File{{Name: rapid.StringMatching(`[a-zя]{1,80}\.bin`).Draw(rt, "name"), Data: rapid.SliceOfN(rapid.Byte(), 1, 500).Draw(rt, "data")}},
		}
		raw, err := draft.Bytes()
		if err != nil {
			rt.Fatal(err)
		}
		got := parse(t, string(raw))
		if got.Header.Text("Subject") != oneLine(draft.Subject) || got.Header.Get("Bcc") != "" || got.Text != draft.Text ||
			got.Files[0].Name != draft.Files[0].Name || !bytes.Equal(got.Files[0].Data, draft.Files[0].Data) {
			rt.Fatalf("%s\nreads as %q %+v", raw, got.Header.Text("Subject"), got)
		}
	})
}

func FuzzParseGivesCleanTextOrNamesALimit(f *testing.F) {
	f.Add(nested(3, false, "text"))
	f.Add(nested(2, true, "\xff"))
	f.Add([]byte("Content-Type: text/html\n\n<ol><li><pre>a\n</pre><a href=http://x><img src=cid:a></a><div id=signature>&#0;"))
	f.Add([]byte("Content-Type: a/b; name*=koi8-r''%e4\nContent-Transfer-Encoding: base64\n\nYQ"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		parsed, err := Parse(raw, 4)
		if errors.Is(err, ErrTooDeep) || errors.Is(err, ErrTooManyParts) {
			return
		}
		if err != nil || !utf8.ValidString(parsed.Text) || strings.Contains(parsed.Text, "\x00") {
			t.Fatalf("got %+v, %v", parsed, err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	core := strings.Repeat(strings.Repeat("word ", 15)+"\n", 1<<16)
	for _, depth := range []int{1, 32, 3000} {
		raw := nested(depth, false, core)
		b.Run(fmt.Sprint("depth ", depth), func(b *testing.B) {
			for b.Loop() {
				_, _ = Parse(raw, 32)
			}
		})
	}
}
