package documents

import (
	"fmt"
	"strings"
	"testing"
)

const savedEML = `From: =?koi8-r?B?88HE?= <garden@example.org>
To: office@example.org
Date: Mon, 14 Dec 2026 10:05:00 +0100
Subject: Rent
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/html; charset=windows-1252
Content-Transfer-Encoding: quoted-printable

<p><s>900</s> 950 =80 for 40 m<sup>2</sup>
--b
Content-Type: message/rfc822

Subject: Offer

It was 900.
--b
Content-Type: application/pdf; name=lease.pdf
Content-Transfer-Encoding: base64

AAAA
--b--
`

func TestReadsASavedMail(t *testing.T) {
	got, err := read(t, input{Path: "a.EML"}, []byte(savedEML))
	want(t, got, err, `[EML, lines 1-13 of 13]
From: Сад <garden@example.org>
To: office@example.org
Date: 2026-12-14 10:05 +01:00
Subject: Rent
Attached, and not read: lease.pdf

~~900~~ 950 € for 40 m²

--- attached mail ---
Subject: Offer

It was 900.
--- end of the attached mail ---`)
	for content, part := range map[string]string{
		"No header\n\nat all":   "[Text, lines 1-3 of 3]\nNo header",
		"Subject: a\n\nK\xe4se": "unknown encoding",
		"Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\nA": "is damaged",
	} {
		if got, err := extract([]byte(content), requestFor(input{Path: "a.eml"})); !strings.Contains(got, part) {
			t.Errorf("%q reads %q, %v", content, got, err)
		}
	}
}

func BenchmarkEML(b *testing.B) {
	for _, size := range []int{1 << 10, 25 << 20} {
		const lineBytes = 57
		content := []byte(strings.Replace(savedEML, "AAAA", strings.Repeat(strings.Repeat("A", 76)+"\n", size/lineBytes), 1))
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if _, err := extract(content, requestFor(input{Path: "a.eml"})); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
