package repl

import (
	"strings"

	tea "charm.land/bubbletea/v2"
)

// press acts on the keys that concern more than the draft.
func (m *terminalModel) press(key tea.KeyPressMsg) tea.Cmd {
	m.editor.notice = ""
	switch name := key.String(); {
	case name == "ctrl+z":
		return m.suspend()
	case name == "ctrl+l":
		return m.clearScreen()
	case name == "ctrl+d" && m.holdsNoText():
		return m.quit()
	case m.shownDialog() != nil:
		return m.pressInDialog(key)
	case m.editor.wants(key):
		return m.editor.update(key)
	case name == "esc":
		m.interrupt()
	case name == "ctrl+c":
		if wasBusy := m.interrupt(); !wasBusy {
			m.editor.discard()
		}
	case name == "enter":
		m.submit()
	case name == "shift+tab":
		if !m.conversation.togglePlanning() {
			m.editor.notice = "a turn keeps its mode; Esc stops it"
		}
	case name == "ctrl+o":
		m.browseCalls()
	case name == "up" && m.editor.Value() == "" && m.takeBack():
	default:
		return m.editor.update(key)
	}
	return nil
}

func (m *terminalModel) holdsNoText() bool {
	shown := m.shownDialog()
	return m.editor.Value() == "" && (shown == nil || shown.typed() == "")
}

func (m *terminalModel) pressInDialog(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	leaves := name == "esc" || name == "ctrl+c"
	_, isPicker := m.shownDialog().(*picker)
	switch {
	case leaves && m.browser != nil:
		m.browser = nil
	case leaves && m.asked.isQuestion():
		m.interrupt()
		m.dropDialog()
	case leaves:
		m.endDialog(false)
	case name == "ctrl+o" && m.browser != nil:
		return m.typeInto(tea.KeyPressMsg{Code: tea.KeyEnter})
	case name == "ctrl+o" && m.asked.isQuestion():
		m.browseCalls()
	case name == "/" && isPicker && m.asked.typed() == "": // The user has moved on to another command.
		m.endDialog(false)
		return m.editor.update(key)
	default:
		return m.typeInto(key)
	}
	return nil
}

// typeInto gives a key or a paste to the dialog that is shown, or else to the editor.
func (m *terminalModel) typeInto(msg tea.Msg) tea.Cmd {
	shown := m.shownDialog()
	if shown == nil {
		return m.editor.update(msg)
	}
	if isComplete := shown.update(msg); !isComplete {
		return nil
	}
	if m.browser == nil {
		m.endDialog(true)
		return nil
	}

	call := m.browser.chosen()
	m.browser = nil
	return func() tea.Msg {
		m.screen.print(call.whole(m.out))
		return nil
	}
}

func (m *terminalModel) endDialog(completed bool) {
	m.asked.completed <- completed
	m.asked = nil
}

func (m *terminalModel) browseCalls() {
	m.browser = newCallBrowser(m.progress)
	if m.browser == nil {
		m.editor.notice = "there has been no call to open"
	}
}

// interrupt stops what is under way, and reports whether anything was. The lines that wait go back to the draft,
// since they were meant to follow it. A command is left in the history if other text would become its arguments.
func (m *terminalModel) interrupt() bool {
	isAlone := m.editor.Value() == "" && len(m.conversation.waiting()) == 1
	for {
		line, found := m.conversation.takeBack()
		switch {
		case !found:
			return m.conversation.interrupt()
		case isAlone || !isCommand(line):
			m.editor.prepend(line)
		default:
			m.editor.notice = "the commands that waited are in the history"
		}
	}
}

// takeBack moves the newest line that waits to the draft, and reports whether there was one.
func (m *terminalModel) takeBack() bool {
	line, found := m.conversation.takeBack()
	if found {
		m.editor.prepend(line)
	}
	return found
}

func (m *terminalModel) submit() {
	m.editor.completeCommand()
	line := strings.TrimSpace(m.editor.content())
	switch {
	case line != "":
		m.editor.accept(line)
		m.conversation.submit(line)
	case m.status.lacksModel && len(m.conversation.waiting()) == 0:
		m.conversation.submit("/login")
	}
}
