package confine

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpproxy"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/policy/credentials"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/sandbox/hosts"
)

func (d *draft) openAgent(f agent.Footprint, configured config.Agent) {
	d.agent = configured.Name
	for _, dir := range resolveAll(f.State) {
		if !holdsHome(dir, d.homes) {
			d.profile.Write, d.profile.Sockets, d.folders = append(d.profile.Write, dir), append(d.profile.Sockets, dir), append(d.folders, dir)
		}
	}
	d.openForWriting(configured.Write)
	d.profile.Sockets = append(d.profile.Sockets, resolveAll(configured.Write)...)
	for _, path := range f.Logins {
		// An agent may have replaced its login with a link, to have another credential revealed.
		delete(d.secrets, resolveParent(path))
		target := home.Resolve(path)
		if target == resolveParent(path) || !within(resolveParent(path), d.profile.Write) || !slices.Contains(slices.Collect(maps.Values(d.secrets)), target) {
			d.reveal(target)
		}
	}
	d.profile.Read = append(d.profile.Read, resolveAll(f.Inputs)...)
	for _, path := range f.Extensions {
		if d.protect(path); strings.HasSuffix(path, "/") {
			d.folders = append(d.folders, path)
		}
	}
	var settings strings.Builder
	for _, setting := range f.Settings {
		if d.protect(setting.Path); setting.Blank != nil {
			d.files = append(d.files, file{path: setting.Path, content: setting.Blank, ifAbsent: true})
		}
		settings.WriteString(readSmall(setting.Path))
	}
	d.passed = slices.Concat(d.passed, f.Keys, slices.Collect(maps.Keys(configured.Env)))
	d.openProvider(f, settings.String())
}

// reveal takes the agent's own logins off the list of what is hidden.
func (d *draft) reveal(paths ...string) {
	paths = resolveAll(paths)
	d.profile.Hidden = slices.DeleteFunc(d.profile.Hidden, func(path string) bool { return slices.Contains(paths, path) && !within(path, d.state) })
}

// The parts of an agent's settings that say who pays, in JSON or TOML.
var (
	endpointSetting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)base_?url"?\s*[:=]\s*["'](https?://[^"']+)`)
	})
	keySetting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:(?m:^)[^#\n]*env_key\s*=\s*["']|(?i:apiKey)"\s*:\s*"\{env:)(\w+)`)
	})
	cloudSetting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[^#\n]*?(?:CLAUDE_CODE_USE_(\w+)"\s*:\s*"?[1t]|(?:selectedType|model_provider|"model)"?\s*[:=]\s*["']([\w-]+))`)
	})
)

// openProvider gives an agent the hosts and the credentials of whoever it pays.
func (d *draft) openProvider(f agent.Footprint, settings string) {
	d.hosts = append(d.hosts, f.Hosts...)
	for _, variable := range f.Endpoints {
		d.addEndpoint(d.original.Getenv(variable))
	}
	for _, match := range endpointSetting().FindAllStringSubmatch(settings, -1) {
		d.addEndpoint(match[1])
	}
	for _, match := range keySetting().FindAllStringSubmatch(settings, -1) {
		d.passed = append(d.passed, match[1])
	}
	var chosen []string
	for variable, marker := range f.Clouds {
		if !slices.Contains([]string{"", "0", "false"}, strings.ToLower(d.original.Getenv(variable))) {
			chosen = append(chosen, marker)
		}
	}
	for _, match := range cloudSetting().FindAllStringSubmatch(settings, -1) {
		chosen = append(chosen, strings.ToLower(match[1]+match[2]))
	}
	for _, cloud := range credentials.Clouds {
		if slices.ContainsFunc(cloud.Markers, func(marker string) bool { return strings.Contains(strings.Join(chosen, " "), marker) }) {
			d.openCloud(cloud)
		}
	}
}

func (d *draft) openCloud(cloud credentials.Cloud) {
	d.hosts = append(d.hosts, cloud.Hosts...)
	d.profile.Write = append(d.profile.Write, existing(resolveAll([]string{d.inHome(cloud.Cache)}))...)
	d.reveal(append(linkedKeys(d.inHome(cloud.Folder)), d.inHome(cloud.Folder))...)
	for _, variable := range d.original.Env {
		if name, value, _ := strings.Cut(variable, "="); cloud.Has(name) {
			d.passed = append(d.passed, name)
			d.reveal(value)
		}
	}
}

func (d *draft) addEndpoint(address string) {
	if u, err := url.Parse(address); err == nil && u.Port() != "" {
		d.hosts = append(d.hosts, net.JoinHostPort(u.Hostname(), u.Port()))
	} else if err == nil {
		d.hosts = append(d.hosts, u.Hostname())
	}
}

func (d *draft) limitNetwork() {
	if d.cfg.Sandbox.Network.Open() {
		return
	}
	d.profile.Hosts = append(hosts.List{}, d.cfg.Sandbox.Network...)
	for _, host := range d.hosts {
		if pattern, ok := hosts.Parse(host); ok && pattern != hosts.Any && !slices.Contains(d.profile.Hosts, pattern) {
			d.profile.Hosts = append(d.profile.Hosts, pattern)
		}
	}
	getenv := func(name string) string {
		return cmp.Or(d.original.Getenv(name), d.original.Getenv(strings.ToLower(name)))
	}
	own := httpproxy.Config{HTTPProxy: getenv("HTTP_PROXY"), HTTPSProxy: getenv("HTTPS_PROXY"), NoProxy: getenv("NO_PROXY")}
	d.profile.Upstream = own.ProxyFunc()
}
