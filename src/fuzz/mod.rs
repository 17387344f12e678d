//! What `cargo xtask fuzz` feeds: the readers of paths, of manifests and of every stored format. None may panic or hang.

mod reload;
mod stack;

use crate::controlplane::Pair;

struct Target {
    /// Inputs that can be read, for the fuzzer to start from.
    seeds: fn() -> Vec<String>,
    /// `None` if the text is refused.
    read: fn(&str) -> Option<()>,
}

/// An input's first byte chooses its target.
const TARGETS: [Target; 9] = [
    stack::PATH,
    stack::MANIFESTS,
    stack::RECORD,
    stack::INVENTORY,
    stack::REVISION,
    stack::CONTENTS,
    reload::MARKERS,
    reload::BASELINE,
    PKI_PAIR,
];

const PKI_PAIR: Target = Target {
    seeds: || {
        let pair = Pair::authority("ca").into_iter();
        pair.map(|pair| format!("{}\0{}", pair.certificate_pem, pair.key_pem))
            .collect()
    },
    read: |text| {
        let (certificate, key) = text.split_once('\0')?;
        let pair = Pair::parse(certificate.into(), key.into()).ok()?;
        let _ = (
            pair.is_authority(),
            pair.is_signed_by(&pair),
            pair.time_left(),
            pair.names(),
        );
        Some(())
    },
};

fn seeds() -> Vec<Vec<u8>> {
    let mut all = Vec::new();
    for (choice, target) in (0..).zip(&TARGETS) {
        all.extend(
            (target.seeds)()
                .iter()
                .map(|seed| [&[choice], seed.as_bytes()].concat()),
        );
    }
    all
}

fn read(input: &[u8]) -> Option<()> {
    let (choice, text) = input.split_first()?;
    (TARGETS.get(usize::from(*choice))?.read)(str::from_utf8(text).ok()?)
}

#[cfg(not(test))]
libfuzzer_sys::fuzz_target!(
    init: {
        for (number, seed) in seeds().iter().enumerate() {
            let _ = std::fs::write(format!("corpus/seed-{number}"), seed);
        }
    },
    |input: &[u8]| {
        read(input);
    }
);

#[test]
fn every_target_has_seeds_that_it_reads() {
    assert!(TARGETS.iter().all(|target| !(target.seeds)().is_empty()));
    for seed in seeds() {
        assert!(read(&seed).is_some(), "{}", String::from_utf8_lossy(&seed));
    }
}
