package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"bridge/channels"
	"bridge/config"
	"bridge/db/settingstore"
	"bridge/internal/text"
)

// Report prints the finding of every check as it comes, and fails if any check has. invalid is
// what would stop a server from starting.
func (d Doctor) Report(ctx context.Context, out io.Writer, settings config.Config, invalid error) error {
	s, failures := checker{d, settings}, 0
	own := []check{
		{"database", true, serviceLimit, s.database},
		{"settings", true, serviceLimit, func(context.Context) (string, error) { return s.settings(invalid) }},
	}
	last := []check{{"errands", settings.HasModel() && invalid == nil, errandsLimit, s.errands}, {"server", true, serviceLimit, s.server}}
	var modelFailed bool
	for _, c := range slices.Concat(own, d.checks(settings), last) {
		if !c.on || c.section == "errands" && modelFailed {
			continue
		}
		finding := d.run(ctx, settings, c)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if finding.Verdict == Failed {
			failures++
			modelFailed = modelFailed || c.section == "llm" || strings.HasPrefix(c.section, "profiles.")
			finding.Text += d.whereToFix(c.section)
		}
		printRow(out, c.section, finding)
	}
	if failures > 0 {
		return text.Errorf("%d {check|checks} failed", failures)
	}
	return nil
}

// ReportFatal reports a fault of the section "settings" or "database" that leaves nothing else to check.
func (d Doctor) ReportFatal(out io.Writer, settings config.Config, section string, fault error) {
	finding := d.finding(settings, "", fault)
	if settings.Database.URL != "" { // The errors of Bridge's own server name their fix.
		finding.Text += d.whereToFix(section)
	}
	printRow(out, section, finding)
	fmt.Fprintln(out, d.Say.Sprintf("Nothing else can be checked until that is fixed."))
}

// printRow writes a finding as a row of the report. Its first two columns are the same in any language.
func printRow(out io.Writer, section string, finding Finding) {
	head := fmt.Sprintf("%-4s  %-22s  ", [...]string{"ok", "warn", "FAIL"}[finding.Verdict], section)
	fmt.Fprintln(out, head+strings.ReplaceAll(finding.Text, "\n", "\n"+strings.Repeat(" ", len(head))))
}

func (d Doctor) whereToFix(section string) string {
	switch kind, _, _ := strings.Cut(section, "."); kind {
	case "settings", "server":
		return ""
	case "search":
		return "\n" + d.Say.Sprintf("Search by words still works. See search.model and roles.embedding in the settings.")
	case "database", "voice", "speech", "shell", "web", "mcp":
		return "\n" + d.Say.Sprintf("Fix: correct [%s] in bridge.toml or its BRIDGE_ variables.", section)
	}
	return "\n" + d.Say.Sprintf("Fix: run `bridge setup`, or correct [%s] in bridge.toml or its BRIDGE_ variables.", section)
}

func (s checker) database(ctx context.Context) (string, error) {
	return s.Say.Sprintf("PostgreSQL takes a write, and its tables are current"), s.Store.SaveNote(ctx, "doctor", "")
}

func (s checker) settings(invalid error) (string, error) {
	if invalid != nil {
		return "", invalid
	}
	var faults []error
	if !s.HasModel() {
		faults = append(faults, text.Errorf("no model is set, so only commands work; run `bridge setup`"))
	}
	ofServer := strings.Fields(strings.ReplaceAll(s.Store.Note(settingstore.ServerVariables), "=", ""))
	elsewhere := slices.DeleteFunc(ofServer, func(name string) bool {
		_, here := os.LookupEnv(name)
		return here || name == "BRIDGE_HOME"
	})
	if len(elsewhere) > 0 {
		faults = append(faults, text.Errorf("the server was last started with variables that are not set here; "+
			"set them to check what it uses: %s", strings.Join(elsewhere, ", ")))
	}
	// iproute2 has a program of the same name.
	if other, _ := exec.LookPath("bridge"); strings.HasSuffix(other, "/sbin/bridge") {
		faults = append(faults, text.Errorf("`bridge` on your PATH is another program, %s; where a hint says `bridge`, type %s",
			other, os.Args[0]))
	}
	if len(faults) > 0 {
		return "", warning(errors.Join(faults...))
	}
	return s.Say.Sprintf("they are valid; the home is %s", s.Home), nil
}

// server reads what the receivers report, since only they can see some faults, such as a second
// program that polls the same bot.
func (s checker) server(ctx context.Context) (string, error) {
	healths, err := s.Health(ctx, s.DB.Queries)
	if err != nil {
		return "", err
	}
	paired, err := s.DB.OwnerIsPaired(ctx)
	if err != nil {
		return "", err
	}
	var receiving []string
	for _, health := range healths {
		isOn := func(c channels.Description) bool { return c.On && c.Name == health.Channel }
		gaveUp := health.State == channels.Stopped && slices.ContainsFunc(s.Channels(s.Config), isOn)
		if !health.Running && !gaveUp {
			continue
		}
		if detail := text.Label(s.Say, health.Detail); health.State == channels.Retrying {
			err = errors.Join(err, text.Errorf("the server's last word on %s: %s\nIt keeps trying by itself.", health.Channel, detail))
		} else if health.State == channels.Stopped {
			err = errors.Join(err, text.Errorf("the server's last word on %s: %s\nOnce that is mended, start the server again.",
				health.Channel, detail))
		}
		receiving = append(receiving, health.Channel)
	}
	switch {
	case err != nil:
		return "", err
	case len(receiving) == 0:
		return "", warning(text.Errorf("no channel is being received; `bridge setup` adds one, and `bridge` or `bridge serve` runs it"))
	case !paired:
		return "", warning(text.Errorf("nobody is the owner yet, so every message is ignored; `bridge setup` prints a link to pair with"))
	}
	return s.Say.Sprintf("it is receiving from %s", strings.Join(receiving, ", ")), nil
}
