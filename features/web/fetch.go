package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"bridge/internal/redact"
	"bridge/internal/text"
)

const (
	maxMiB       = 5
	maxRedirects = 5
	timeLimit    = 30 * time.Second
)

// parseAddress takes an address as people write it, where https:// may be left out.
func parseAddress(written string) (*url.URL, error) {
	written = strings.TrimSpace(written)
	if before, _, found := strings.Cut(written, "://"); !found || strings.ContainsAny(before, "/?#") {
		written = "https://" + written
	}
	address, err := url.Parse(written)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, text.Errorf("that is not a web address; give one that starts with https:// or http://")
	}
	return address, nil
}

// fetch downloads a page, or a document of at most fileMiB.
func fetch(ctx context.Context, allowed guard, written string, fileMiB int64) (document, error) {
	address, err := parseAddress(written)
	if err != nil {
		return document{}, err
	}
	// This transport has no proxy, which would connect in our place and unchecked.
	transport := &http.Transport{DialContext: allowed.dial, ForceAttemptHTTP2: true}
	defer transport.CloseIdleConnections()
	client := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return text.Errorf("it redirects more than %d times", maxRedirects)
		}
		next.Header.Del("Referer")
		return nil
	}}
	page, err := get(ctx, client, address.String(), http.Header{"Accept": {"text/html, text/*;q=0.9, */*;q=0.5"}}, fileMiB)
	if errors.Is(err, ssrf.ErrProhibitedIP) {
		return page, text.Errorf("it leads to a private or local address, which is refused unless the owner lists it in web.allow")
	}
	return page, err
}

// document is a successful answer, from the address that the redirects led to.
type document struct {
	address     *url.URL
	contentType string
	// name is the one under which a browser would save it.
	name string
	body []byte
}

// get keeps to the limits. Its errors leave out the address, which may hold a password.
func get(ctx context.Context, client http.Client, address string, header http.Header, fileMiB int64) (page document, err error) {
	defer func() { err = redact.WithoutURL(err) }()
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, text.Errorf("the server took longer than %s", timeLimit))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return page, err
	}
	request.Header = header
	header.Set("User-Agent", "Mozilla/5.0 (compatible; Bridge)")
	response, err := client.Do(request)
	if err != nil {
		return page, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return page, text.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	page = document{address: response.Request.URL, contentType: response.Header.Get("Content-Type")}
	_, disposition, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	page.name = cmp.Or(disposition["filename"], path.Base(page.address.Path))
	limit := int64(maxMiB)
	if mayBeFile(page.contentType) {
		limit = max(limit, fileMiB)
	} else if page.contentType != "" {
		if _, err := textKind(page.contentType); err != nil {
			return page, err
		}
	}
	tooLarge := text.Errorf("it is larger than the limit of %d MiB", limit)
	if response.ContentLength > limit<<20 {
		return page, tooLarge
	}
	body := bytes.NewBuffer(make([]byte, 0, max(response.ContentLength, 0)+bytes.MinRead))
	size, err := body.ReadFrom(io.LimitReader(response.Body, limit<<20+1))
	if page.body = body.Bytes(); size > limit<<20 {
		return page, tooLarge
	}
	return page, err
}

// guard connects to public addresses, and to the hosts, addresses and networks that it lists.
type guard []string

// dial checks the address that a name has resolved to, so neither DNS nor a redirect gets round it.
func (g guard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	var dialer net.Dialer
	if host, _, _ := net.SplitHostPort(address); !g.listsHost(host) && !g.listsHost(address) {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
			peer, err := netip.ParseAddrPort(resolved)
			if err != nil {
				return err
			}
			return g.check(peer.Addr())
		}
	}
	return dialer.DialContext(ctx, network, address)
}

func (g guard) listsHost(host string) bool {
	return slices.ContainsFunc(g, func(entry string) bool { return strings.EqualFold(entry, host) })
}

func (g guard) check(ip netip.Addr) error {
	ip = ip.Unmap()
	for _, entry := range g {
		// An entry that is not of the kind parses to a zero value, which matches nothing.
		network, _ := netip.ParsePrefix(entry)
		if single, _ := netip.ParseAddr(entry); single == ip || network.Contains(ip) {
			return nil
		}
	}
	return ssrf.New().SafeAddr(ip)
}
