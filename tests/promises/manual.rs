//! The manual says what the binary does.

use crate::harness::*;

fn reference(desk: &Desk, command: &str) -> String {
    let help = desk.kstack(&format!("{command} -h")).ok().stdout;
    assert!(
        [
            "Usage: kubectl kstack",
            "Examples:",
            "\"kubectl kstack options\""
        ]
        .iter()
        .all(|part| help.contains(part))
            && !help.contains("--client-key"),
        "{help}"
    );
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    let below = names
        .filter(|name| !["help", "bash", "zsh", "fish", "powershell"].contains(name))
        .map(|name| reference(desk, &format!("{command} {name}")));
    let own = help
        .split("\n\n")
        .filter(|section| !section.starts_with("See \"kubectl kstack options"))
        .collect::<Vec<_>>()
        .join("\n\n");
    format!(
        "\n## kubectl kstack{command}\n\n```text\n{own}\n```\n{}",
        below.collect::<String>()
    )
}

#[test]
fn the_command_reference_is_current() {
    let desk = Desk::new();
    let flags = desk.kstack("options").ok().stdout;
    let head = format!(
        "# Commands\n\nGenerated from the commands' own help.\n\n## Flags of every command\n\n```text\n{flags}```\n"
    );
    assert_generated("docs/commands.md", &(head + &reference(&desk, "")));
}
