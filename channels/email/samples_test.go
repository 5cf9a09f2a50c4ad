package email

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/channels"
	"bridge/internal/mailio"
)

// eachSample checks every public sample mail in a folder.
func eachSample(t *testing.T, folder string, check func(t *testing.T, name string, raw []byte)) {
	t.Helper()
	root := os.Getenv("BRIDGE_SAMPLES")
	if root == "" && os.Getenv("CI") == "" {
		t.Skip("BRIDGE_SAMPLES does not name the folder of sample mail")
	}
	paths, _ := filepath.Glob(filepath.Join(root, "mail", folder, "*"))
	if len(paths) == 0 {
		t.Fatalf("BRIDGE_SAMPLES has nothing in mail/%s", folder)
	}
	for _, path := range paths {
		raw, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(path), func(t *testing.T) { check(t, strings.TrimSuffix(filepath.Base(path), ".eml"), raw) })
	}
}

// asLetIn reads a mail as if its sender were authentic and let in.
func asLetIn(raw []byte) channels.Message {
	header, _ := mailio.SplitHeader(raw)
	return incomingMail{Summary: mailio.Summary{Header: header}, letIn: true, sent: &sentTexts{}}.read(raw, 32)
}

// expectTyped checks the text of a reply to someone else, whose mail has to come along as outside text.
func expectTyped(t *testing.T, m channels.Message, want string) {
	t.Helper()
	equal(t, "text", strings.ReplaceAll(m.Text, "\n\n", "\n"), want)
	last := m.Quotes[len(m.Quotes)-1]
	equal(t, "the earlier mail is outside text", last.Kind == channels.Quoted && !last.Own, true)
}

func TestSampleRepliesGiveOnlyTheNewText(t *testing.T) {
	eachSample(t, "replies", func(t *testing.T, _ string, raw []byte) { expectTyped(t, asLetIn(raw), "Hello") })
	eachSample(t, "html-replies", func(t *testing.T, _ string, raw []byte) {
		header := "Subject: Re: Test\nContent-Type: text/html; charset=utf-8\n\n"
		expectTyped(t, asLetIn(append([]byte(header), raw...)), "Hi. I am fine.\nThanks,\nAlex")
	})
}

func TestSampleAutomaticMailIsToldFromHumanMail(t *testing.T) {
	// Each is authentic, and addressed to Bridge.
	doubt := func(t *testing.T, raw []byte) string {
		header, _ := mailio.SplitHeader(raw)
		settings := offline
		if to := header.Addresses("To"); len(to) > 0 {
			settings.Address = to[0].Address
		}
		return examined(t, settings, append(crlf(strings.Replace(passed, " header.from=people.example", "", 1)), raw...)).from.Doubt
	}
	eachSample(t, "automatic", func(t *testing.T, _ string, raw []byte) {
		if got := doubt(t, raw); got != "it is automatic mail" && got != "it is a delivery report" {
			t.Errorf("the doubt is %q", got)
		}
	})
	eachSample(t, "human", func(t *testing.T, _ string, raw []byte) {
		equal(t, "doubt", doubt(t, raw), "")
		equal(t, "text", asLetIn(raw).Text, "にゃーーーーーーーーーーー")
	})
}

func TestSampleMIMEReadsAsAClientShowsIt(t *testing.T) {
	const (
		first, pdfText, pdfSubject = "the first part.", "another PDF", "🎉 Unicode chars in it 🍿"
		korean, signed, notThese   = "하나님을 믿습니다.", "Signed email causes", "not include these files"
		pdf, song                  = "broken.pdf 1026;", "01 Quien Te Dij\uFFFDat. Pitbull.mp3 399;"
	)
	// A part of the subject, a part of the text, and every file's name and size.
	want := map[string][3]string{
		"attachment_content_disposition":                 {"testing", first, "api.rb 28;"},
		"attachment_content_location":                    {"testing", first, " 227;"},
		"attachment_message_rfc822":                      {"testing", first, pdf},
		"attachment_message_rfc822_inline_image":         {"test", "", "img.png 370;"},
		"attachment_nonascii_filename":                   {"testing", first, "ciële.txt 11;"},
		"attachment_only_email":                          {"JUST contains", "", "blah.gz 288;"},
		"attachment_pdf":                                 {pdfSubject, pdfText, pdf},
		"attachment_pdf_lf":                              {pdfSubject, pdfText, pdf},
		"attachment_pdf_non_ascii":                       {pdfSubject, pdfText, pdf},
		"attachment_pdf_non_ascii_lf":                    {pdfSubject, pdfText, pdf},
		"attachment_with_base64_encoded_name":            {signed, notThese, "This is a test.pdf 399;"},
		"attachment_with_encoded_name":                   {signed, notThese, song},
		"attachment_with_quoted_filename":                {"Eelanalüüsi päring", "", "Eelanalüüsi päring.jpg 1952;"},
		"attachment_with_unquoted_name":                  {"testing", first, "This is a test.txt 11;"},
		"basic_email":                                    {"Testing 123", "Plain email.\n\nHope"},
		"basic_email_lf":                                 {"Testing 123", "Plain email.\n\nHope"},
		"email_with_similar_boundaries":                  {"Xxxxxx", "Test", "LOGO.png 3;"},
		"japanese":                                       {"まみむめも", "かきくえこ"},
		"japanese_attachment":                            {"testing", "testing", "てすと.txt 33;"},
		"japanese_attachment_long_name":                  {strings.Repeat("まみむめも", 10), "", strings.Repeat("かきくけこ", 5) + ".txt 18;"},
		"japanese_iso_2022":                              {"まみむめも", "すみません。"},
		"japanese_shift_jis":                             {"test", "あいうえお"},
		"ks_c_5601-1987":                                 {"test", "스티해"},
		"mix_caps_content_type":                          {"parameter bug", "foo bar"},
		"raw_email":                                      {"한국말로 하는 것", korean},
		"raw_email10":                                    {"", "Waving."},
		"raw_email11":                                    {"when you use them", "XXXXX Xxxxx"},
		"raw_email12":                                    {"testing", first, " 227;"},
		"raw_email2":                                     {signed, notThese},
		"raw_email4":                                     {"Filth", "Some text"},
		"raw_email5":                                     {"", "Waving."},
		"raw_email6":                                     {"", "Waving."},
		"raw_email7":                                     {"testing", first, "test.rb 25;test.pdf 14;"},
		"raw_email8":                                     {signed, notThese, song},
		"raw_email_bad_time":                             {"[0]: XXXXXXX", "scanned for viruses"},
		"raw_email_double_at_in_header":                  {"한국말로 하는 것", korean},
		"raw_email_encoded_stack_level_too_deep":         {"é has accepted your invitation", "é has accepted"},
		"raw_email_incorrect_header":                     {"Stop adware", "You are infected"},
		"raw_email_multiple_from":                        {"revision 214", "2007-10-22"},
		"raw_email_quoted_with_0d0a":                     {"testing", "remote ID ''.\n---"},
		"raw_email_reply":                                {"Re: Test reply", "Message body"},
		"raw_email_simple":                               {"Testing outlook", "Hello"},
		"raw_email_string_in_date_field":                 {"한국말로 하는 것", korean},
		"raw_email_trailing_dot":                         {"intermediate files", "testing, 123."},
		"raw_email_with_at_display_name":                 {"Testing 123", "Plain email."},
		"raw_email_with_bad_date":                        {"Just released", "soft . com"},
		"raw_email_with_binary_encoded":                  {"Testing outlook", "", "2013-08-13_19-08-28-1.jpg 24;"},
		"raw_email_with_illegal_boundary":                {"Testing outlook", "an outlook test"},
		"raw_email_with_mimepart_without_content_type":   {"could not send", "THIS IS A WARNING", " 322;"},
		"raw_email_with_multipart_mixed_quoted_boundary": {"Testing outlook", pdfText, pdf},
		"raw_email_with_nested_attachment":               {"Testing attachments", "an attachment via email", "truncated.png 1902;"},
		"raw_email_with_partially_quoted_subject":        {`"漢字" mid "漢字" tail`, korean},
		"raw_email_with_quoted_illegal_boundary":         {"Testing outlook", "an outlook test"},
		"sig_only_email":                                 {"multipart/signed", "random text"},
		"two_from_in_message":                            {"last little bit", "email:\n* From Hotmail"},
	}
	eachSample(t, "mime", func(t *testing.T, name string, raw []byte) {
		expected, listed := want[name]
		m := asLetIn(raw)
		subject, files := m.Text, ""
		if len(m.Quotes) > 0 && m.Quotes[0].Kind == channels.Subject {
			subject = m.Quotes[0].Text
		}
		for _, file := range m.Files {
			files += fmt.Sprintf("%s %d;", file.Name, len(file.Data))
		}
		if !listed || !strings.Contains(subject, expected[0]) || !strings.Contains(m.Text, expected[1]) || files != expected[2] || m.Unusable != "" {
			t.Errorf("got subject %q, text %q, files %q and %q; want %q", subject, m.Text, files, m.Unusable, expected)
		}
	})
}
