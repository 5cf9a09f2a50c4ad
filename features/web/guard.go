package web

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"

	"code.dny.dev/ssrf"
)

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
