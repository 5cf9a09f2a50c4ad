package calendar

import (
	"cmp"
	"context"
	"encoding/xml"
	"html"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"bridge/internal/text"
)

// resource is one response in a WebDAV multistatus (RFC 4918, 4791).
type resource struct {
	Href      string      `xml:"href"`
	Name      string      `xml:"propstat>prop>displayname"`
	ETag      string      `xml:"propstat>prop>getetag"`
	CTag      string      `xml:"propstat>prop>getctag"`
	Data      string      `xml:"propstat>prop>calendar-data"`
	Principal string      `xml:"propstat>prop>current-user-principal>href"`
	Home      string      `xml:"propstat>prop>calendar-home-set>href"`
	Addresses []string    `xml:"propstat>prop>calendar-user-address-set>href"`
	Outbox    string      `xml:"propstat>prop>schedule-outbox-URL>href"`
	Calendar  *struct{}   `xml:"propstat>prop>resourcetype>calendar"`
	Holds     []component `xml:"propstat>prop>supported-calendar-component-set>comp"`
	Rights    []struct {
		Right struct{ XMLName xml.Name } `xml:",any"`
	} `xml:"propstat>prop>current-user-privilege-set>privilege"`
	address *url.URL
}

type component struct {
	Name string `xml:"name,attr"`
}

func (r resource) writable() bool {
	for _, granted := range r.Rights {
		if slices.Contains([]string{"all", "write", "write-content"}, granted.Right.XMLName.Local) {
			return true
		}
	}
	return len(r.Rights) == 0
}

const namespaces = ` xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav" xmlns:s="http://calendarserver.org/ns/"`

var errNotCalDAV = text.Errorf("no CalDAV calendar was found there; check the address")

func (r *remote) ask(ctx context.Context, method string, to *url.URL, depth, body string) ([]resource, error) {
	got, err := r.do(ctx, method, to, xml.Header+body, "Depth", depth, "Content-Type", "application/xml; charset=utf-8")
	if err != nil {
		return nil, err
	}
	var all struct {
		XMLName   xml.Name   `xml:"DAV: multistatus"`
		Resources []resource `xml:"response"`
	}
	if xml.Unmarshal([]byte(got.body), &all) != nil || len(all.Resources) == 0 && method == "PROPFIND" {
		return nil, errNotCalDAV
	}
	for i, found := range all.Resources {
		if all.Resources[i].address, err = got.from.Parse(strings.TrimSpace(found.Href)); err != nil {
			return nil, errNotCalDAV
		}
	}
	return all.Resources, nil
}

func (r *remote) find(ctx context.Context, at *url.URL, depth, properties string) ([]resource, error) {
	return r.ask(ctx, "PROPFIND", at, depth, "<propfind"+namespaces+"><prop>"+properties+"</prop></propfind>")
}

// get reads an object that is to be changed. A compressing proxy would alter its ETag.
func (r *remote) get(ctx context.Context, at *url.URL) (answer, error) {
	got, err := r.do(ctx, http.MethodGet, at, "", "Accept-Encoding", "identity")
	if err == nil && got.etag == "" {
		err = text.Errorf("the server gives no ETag, so a change could overwrite someone's edit")
	}
	return got, err
}

// account is where a login's calendars are.
type account struct {
	// home is a calendar, or the folder that holds several. They are listed at depth.
	home  *url.URL
	depth string
	// addresses are those under which the user is invited.
	addresses []string
}

// discover follows an address to its account.
func (r *remote) discover(ctx context.Context, at *url.URL) (*account, error) {
	for range 2 {
		found, err := r.find(ctx, at, "0", "<resourcetype/><current-user-principal/><c:calendar-home-set/><c:calendar-user-address-set/>")
		if err != nil {
			return nil, err
		}
		here := found[0]
		if here.Calendar != nil {
			return &account{here.address, "0", r.addresses(ctx, here)}, nil
		}
		next := strings.TrimSpace(cmp.Or(here.Home, here.Principal))
		if at, err = here.address.Parse(next); err != nil || next == "" {
			break
		}
		if here.Home != "" {
			return &account{at, "1", r.addresses(ctx, here)}, nil
		}
	}
	return nil, errNotCalDAV
}

// addresses returns those of the user's principal (RFC 6638), or none if the server does not tell.
func (r *remote) addresses(ctx context.Context, from resource) []string {
	if len(from.Addresses) > 0 || from.Principal == "" {
		return from.Addresses
	}
	principal, err := from.address.Parse(strings.TrimSpace(from.Principal))
	if err != nil {
		return nil
	}
	found, err := r.find(ctx, principal, "0", "<c:calendar-user-address-set/>")
	if err != nil {
		return nil
	}
	return found[0].Addresses
}

// scheduling is what a server does about invitations (RFC 6638).
type scheduling struct {
	// automatic says that the server itself tells guests and organisers of what is written to the calendar.
	automatic bool
	// always says that it does so for everyone, whatever their SCHEDULE-AGENT.
	always bool
	// addresses are the user's mail addresses there, without "mailto:". The first is the one to invite from.
	addresses []string
}

// scheduling asks afresh about one calendar. It fails if the server does not answer, since a guess could invite people twice.
func (r *remote) scheduling(ctx context.Context, calendar *url.URL) (s scheduling, _ error) {
	found, err := r.find(ctx, calendar, "0", "<current-user-principal/>")
	if err != nil || strings.TrimSpace(found[0].Principal) == "" {
		return s, err
	}
	principal, err := found[0].address.Parse(strings.TrimSpace(found[0].Principal))
	if err != nil {
		return s, errNotCalDAV
	}
	if found, err = r.find(ctx, principal, "0", "<c:calendar-user-address-set/><c:schedule-outbox-URL/>"); err != nil {
		return s, err
	}
	for _, href := range found[0].Addresses {
		if scheme, address, _ := strings.Cut(strings.TrimSpace(href), ":"); strings.EqualFold(scheme, "mailto") && address != "" {
			s.addresses = append(s.addresses, address)
		}
	}
	// A user with no outbox cannot schedule, and one with no mail address cannot reach anyone by theirs.
	s.automatic = strings.TrimSpace(found[0].Outbox) != "" && len(s.addresses) > 0
	return s, nil
}

// sync returns an account's calendars, and downloads only what has changed since old.
func (r *remote) sync(ctx context.Context, a *account, old []*collection) (all []*collection, err error) {
	found, err := r.find(ctx, a.home, a.depth,
		"<resourcetype/><displayname/><s:getctag/><c:supported-calendar-component-set/><current-user-privilege-set/>")
	if err != nil {
		return nil, err
	}
	for _, f := range found {
		if f.Calendar == nil || len(f.Holds) > 0 && !slices.Contains(f.Holds, component{"VEVENT"}) {
			continue
		}
		c := &collection{address: f.address}
		if i := slices.IndexFunc(old, func(o *collection) bool { return o.address.String() == f.address.String() }); i >= 0 {
			*c = *old[i]
		}
		c.name, c.writable, c.user = cmp.Or(f.Name, path.Base(f.address.Path)), f.writable(), a.addresses
		if f.CTag == "" || f.CTag != c.tag || c.failure != nil {
			c.tag, c.failure = f.CTag, r.slow.download(ctx, c)
		}
		all = append(all, c)
	}
	if len(all) == 0 {
		return nil, text.Errorf("the account has no calendar yet; make one in a calendar app")
	}
	slices.SortFunc(all, func(a, b *collection) int { return strings.Compare(a.name, b.name) })
	return all, nil
}

// download gives c its present objects, or leaves it as it is.
func (r *remote) download(ctx context.Context, c *collection) error {
	// A PROPFIND would list tasks too, and takes Radicale quadratic time.
	listed, err := r.ask(ctx, "REPORT", c.address, "1", "<c:calendar-query"+namespaces+`><prop><getetag/></prop>`+
		`<c:filter><c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT"/></c:comp-filter></c:filter></c:calendar-query>`)
	if err != nil {
		return err
	}
	objects := map[string]*object{}
	var changed []string
	for _, f := range listed {
		if old := c.objects[f.address.String()]; old != nil && old.etag == f.ETag && f.ETag != "" {
			objects[f.address.String()] = old
		} else if !strings.HasSuffix(f.address.Path, "/") { // some servers list the calendar itself
			changed = append(changed, "<href>"+html.EscapeString(f.address.EscapedPath())+"</href>")
		}
	}
	for batch := range slices.Chunk(changed, 500) {
		found, err := r.ask(ctx, "REPORT", c.address, "1", "<c:calendar-multiget"+namespaces+
			"><prop><getetag/><c:calendar-data/></prop>"+strings.Join(batch, "")+"</c:calendar-multiget>")
		if err != nil {
			return err
		}
		for _, f := range found {
			o, err := newObject(f.Data, f.ETag)
			if err != nil {
				o.Faults = []error{err}
			}
			o.address, objects[f.address.String()] = f.address, o
		}
	}
	c.objects = objects
	return nil
}
