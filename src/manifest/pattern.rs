//! Users' regular expressions. A thousand objects often share one, and compiling it can take a tenth of a second.

use regex::Regex;
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

/// Each may take several megabytes.
const MOST_KEPT: usize = 64;

static KEPT: Mutex<BTreeMap<String, Arc<Regex>>> = Mutex::new(BTreeMap::new());

pub fn compiled(text: &str) -> Result<Arc<Regex>, regex::Error> {
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = kept.get(text) {
        return Ok(known.clone());
    }
    let pattern = Arc::new(Regex::new(text)?);
    if kept.len() >= MOST_KEPT {
        kept.clear();
    }
    kept.insert(text.into(), pattern.clone());
    Ok(pattern)
}
