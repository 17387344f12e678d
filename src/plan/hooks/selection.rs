//! Which hooks a plan has.

use super::hook::HookEvent;
use crate::plan::graph::Need;

#[derive(Clone, Copy)]
pub struct HookSelection {
    pub hook_events: &'static [HookEvent],
    /// How far the ordinary objects must have come before the hooks that follow them.
    pub before_post_hooks: Need,
}

impl HookSelection {
    pub const APPLY: Self = Self::of(&[HookEvent::Install, HookEvent::Upgrade]);
    pub const NO_HOOKS: Self = Self::of(&[]);

    pub const fn of(hook_events: &'static [HookEvent]) -> Self {
        Self {
            hook_events,
            before_post_hooks: Need::Ready,
        }
    }
}
