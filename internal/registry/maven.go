package registry

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
)

// mavenFile is the part of a settings.xml that names places.
type mavenFile struct {
	Mirrors []struct {
		URL     string `xml:"url"`
		Blocked string `xml:"blocked"`
	} `xml:"mirrors>mirror"`
	Profiles []struct {
		Repositories       []string `xml:"repositories>repository>url"`
		PluginRepositories []string `xml:"pluginRepositories>pluginRepository>url"`
		Properties         struct {
			Entries []struct {
				XMLName xml.Name
				Value   string `xml:",chardata"`
			} `xml:",any"`
		} `xml:"properties"`
	} `xml:"profiles>profile"`
}

// readMaven counts the repositories of every profile, since any can be chosen with -P.
func readMaven(s *settings) {
	s.file("/etc/mavenrc")
	s.file(s.home + "/.mavenrc")
	if root := cmp.Or(installation(s.path), s.variable("MAVEN_HOME")); root != "" {
		addMavenFile(s, s.file(root+"/conf/settings.xml"))
	}
	addMavenFile(s, mavenUserSettings(s))
}

// mavenUserSettings returns the text of the user's settings.xml, or of the one that MAVEN_ARGS puts in its place.
func mavenUserSettings(s *settings) string {
	path := s.home + "/.m2/settings.xml"
	words := strings.Fields(strings.ReplaceAll(s.variable("MAVEN_ARGS"), "--settings=", "-s "))
	for i := 1; i < len(words); i++ {
		if words[i-1] == "-s" || words[i-1] == "--settings" {
			path = words[i]
		}
	}
	return s.file(path)
}

func addMavenFile(s *settings, content string) {
	var file mavenFile
	_ = newXMLDecoder(content).Decode(&file) // Maven itself says what is wrong with it.

	properties := map[string]string{}
	var urls []string
	for _, profile := range file.Profiles {
		urls = slices.Concat(urls, profile.Repositories, profile.PluginRepositories)
		for _, entry := range profile.Properties.Entries {
			properties[entry.XMLName.Local] = strings.TrimSpace(entry.Value)
		}
	}
	for _, mirror := range file.Mirrors {
		if strings.TrimSpace(mirror.Blocked) != "true" {
			urls = append(urls, mirror.URL)
		}
	}

	for _, location := range urls {
		s.add(os.Expand(location, func(name string) string {
			if variable, found := strings.CutPrefix(name, "env."); found {
				return s.variable(variable)
			}
			return properties[name]
		}))
	}
}

// newXMLDecoder reads text that has been decoded already, whatever encoding it declares.
func newXMLDecoder(content string) *xml.Decoder {
	decoder := xml.NewDecoder(strings.NewReader(content))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder
}

// mavenProject imports a small list of versions, which Maven downloads in order to validate it. That runs no plugin.
const mavenProject = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>probe</groupId><artifactId>probe</artifactId><version>0</version><packaging>pom</packaging>
  <dependencyManagement><dependencies><dependency>
    <groupId>org.junit</groupId><artifactId>junit-bom</artifactId><version>5.10.2</version>
    <type>pom</type><scope>import</scope>
  </dependency></dependencies></dependencyManagement>
</project>
`

func fetchWithMaven(ctx context.Context, p *probe) error {
	settings, err := withMavenProxy(mavenUserSettings(p.settings), p.proxy)
	if err != nil {
		return err
	}
	files := map[string]string{"pom.xml": mavenProject, "settings.xml": settings, ".mvn/jvm.config": quickJava}
	if err := p.write(files); err != nil {
		return err
	}

	p.set("MAVEN_BASEDIR="+p.folder, "MAVEN_ARGS=", "MAVEN_CONFIG=")
	setJavaTemp(p)
	_, err = p.run(ctx, p.path, "--batch-mode", "--settings", p.in("settings.xml"), "--file", p.in("pom.xml"),
		"-Dmaven.repo.local="+p.in("repository"), "validate")
	return err
}

// quickJava keeps Java from optimising a program that runs for only seconds.
const quickJava = "-XX:TieredStopAtLevel=1"

// setJavaTemp keeps Java, which ignores TMPDIR, from loading the libraries that it unpacks from the temp folder.
func setJavaTemp(p *probe) {
	p.set(fmt.Sprintf(`JAVA_TOOL_OPTIONS=%s "-Djava.io.tmpdir=%s"`, p.variable("JAVA_TOOL_OPTIONS"), p.in("tmp")))
}

// withMavenProxy returns a settings.xml with a proxy in place of its own. Maven takes one from nowhere else.
func withMavenProxy(content string, proxy *url.URL) (string, error) {
	var file struct {
		Elements []struct {
			XMLName xml.Name
			Content string `xml:",innerxml"`
		} `xml:",any"`
	}
	if err := newXMLDecoder(cmp.Or(content, "<settings/>")).Decode(&file); err != nil {
		return "", errors.New("its settings.xml is not well formed")
	}

	var out strings.Builder
	out.WriteString("<settings><proxies>")
	password, _ := proxy.User.Password()
	for _, protocol := range []string{"http", "https"} {
		fmt.Fprintf(&out, "<proxy><id>bamboo-%s</id><protocol>%[1]s</protocol><host>%s</host><port>%s</port>"+
			"<username>%s</username><password>%s</password></proxy>",
			protocol, proxy.Hostname(), proxy.Port(), proxy.User.Username(), password)
	}
	out.WriteString("</proxies>")
	for _, element := range file.Elements {
		if element.XMLName.Local != "proxies" {
			fmt.Fprintf(&out, "<%s>%s</%[1]s>", element.XMLName.Local, element.Content)
		}
	}
	out.WriteString("</settings>")
	return out.String(), nil
}
