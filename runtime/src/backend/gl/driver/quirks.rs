//! The table of what drivers do that Vitric has to work around. Only the drivers that may have a quirk pay for it.
//!
//! A *fault* is one driver's own, and counts wherever that driver may be, also behind a browser or a translation layer.
//! A *freedom* is something that the specifications allow, and counts for every driver that is not known to do without.

use super::Watchdog;

/// What a context's names tell about its driver.
#[derive(Clone, Copy)]
struct Driver {
    /// Whether Vitric calls it directly, with no other compiler in between.
    is_nvidia: bool,
    is_llvmpipe: bool,
    /// Whether it may run the shaders in the end.
    may_be_nvidia: bool,
    may_be_llvmpipe: bool,
    /// Mesa's drivers for the Raspberry Pi, for Mali, and for NVIDIA's GPUs.
    may_be_v3d: bool,
    may_be_panfrost: bool,
    may_be_nouveau: bool,
    watchdog: Option<Watchdog>,
}

impl Driver {
    fn named(vendor: &str, renderer: &str, is_software: bool) -> Self {
        let vendor = vendor.to_ascii_lowercase();
        let renderer = renderer.to_ascii_lowercase();
        let is_browser = cfg!(target_family = "wasm");
        let is_nvidia = !is_browser && vendor.starts_with("nvidia");
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let has_display = is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
        Self {
            is_nvidia,
            watchdog: Watchdog::of(&renderer, is_nvidia, is_software, has_display),
            is_llvmpipe: !is_browser && renderer.starts_with("llvmpipe"),
            // A browser need not say whose GPU it has.
            may_be_nvidia: vendor.contains("nvidia")
                || renderer.contains("nvidia")
                || (is_browser && !is_software),
            may_be_llvmpipe: renderer.contains("llvmpipe"),
            may_be_v3d: renderer.contains("v3d"),
            may_be_panfrost: renderer.contains("panfrost"),
            // It names a GPU as "NV134" or "NVE7".
            may_be_nouveau: vendor.contains("nouveau")
                || (renderer.starts_with("nv") && !renderer.starts_with("nvidia")),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quirks {
    /// llvmpipe silently ends an invocation's loops after this many iterations in all.
    pub(crate) loop_limit: Option<u32>,
    /// The system kills a submission that keeps the GPU busy for too long.
    pub(crate) watchdog: Option<Watchdog>,
    /// llvmpipe may let a vertex shader read a texture before queued fragments have been drawn to it.
    pub(crate) reads_too_early: bool,
    /// llvmpipe reads what other threads' contexts are changing.
    pub(crate) races_other_contexts: bool,
    /// v3d and panfrost allocate shared memory for every group of a dispatch, and go on with a null pointer if that fails.
    pub(crate) allocates_for_all_groups: bool,
    /// NVIDIA's compiler may carry a negation past a bit cast.
    pub(crate) misplaces_negations: bool,

    /// A watchdog may kill work, and what follows runs as if nothing had happened. That is so in every context that is not
    /// told of resets. v3d and panfrost never tell, not even a browser, and nouveau always answers that all is well.
    pub(crate) kills_silently: bool,
    /// GLSL leaves open how an integer is rounded to a float. Mesa rounds toward zero on Midgard and Adreno.
    pub(crate) truncates_integers: bool,
    /// GLSL bounds division only for divisors up to 2^126. NVIDIA, and Mesa on most GPUs, multiply by the reciprocal,
    /// which is flushed to zero beyond that.
    pub(crate) divides_by_reciprocal: bool,
    /// In GLSL ES 3.10 a barrier orders no memory by itself, and a fence orders only that of coherent blocks.
    pub(crate) orders_memory_weakly: bool,
    /// ANGLE compiles for Metal with fast maths, unless a shader calls `isnan` or `isinf`.
    pub(crate) has_fast_maths: bool,
}

impl Quirks {
    pub(super) fn of(vendor: &str, renderer: &str, is_software: bool) -> Self {
        Self::of_driver(Driver::named(vendor, renderer, is_software))
    }

    fn of_driver(driver: Driver) -> Self {
        let is_known = driver.is_nvidia || driver.is_llvmpipe;
        Self {
            loop_limit: driver.may_be_llvmpipe.then_some(65_535),
            watchdog: driver.watchdog,
            reads_too_early: driver.may_be_llvmpipe,
            races_other_contexts: driver.may_be_llvmpipe && !cfg!(target_family = "wasm"),
            allocates_for_all_groups: driver.may_be_v3d || driver.may_be_panfrost,
            misplaces_negations: driver.may_be_nvidia,

            kills_silently: driver.may_be_v3d || driver.may_be_panfrost || driver.may_be_nouveau,
            truncates_integers: !is_known,
            divides_by_reciprocal: !driver.is_llvmpipe,
            orders_memory_weakly: !is_known,
            has_fast_maths: !is_known,
        }
    }

    /// Whether a task's groups may have to go in several dispatches.
    #[inline]
    pub(crate) fn cuts_tasks(&self) -> bool {
        self.watchdog.is_some() || self.allocates_for_all_groups
    }

    /// Has shaders rely on nothing that GLSL does not promise.
    pub(crate) fn assume_all_freedoms(&mut self) {
        self.kills_silently = true;
        self.truncates_integers = true;
        self.divides_by_reciprocal = true;
        self.orders_memory_weakly = true;
        self.has_fast_maths = true;
    }

    /// The lines that turn on the shaders' remedies. Only some passes need that for the loop limit, so it is not here.
    pub(crate) fn defines(&self) -> String {
        let remedies = [
            (self.misplaces_negations, "#define SETTLE_NEGATIONS\n"),
            (self.truncates_integers, "#define RS_ROUND_INTEGERS\n"),
            (self.divides_by_reciprocal, "#define RS_SCALE_DIVISORS\n"),
            (self.orders_memory_weakly, "#define RS_FENCE_MEMORY\n"),
            (self.has_fast_maths, "#define RS_STRICT_MATHS\n"),
        ];
        let mut lines = String::new();
        for (applies, line) in remedies {
            lines += if applies { line } else { "" };
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::Quirks;

    const FREEDOMS: &str = "#define RS_ROUND_INTEGERS\n#define RS_SCALE_DIVISORS\n\
        #define RS_FENCE_MEMORY\n#define RS_STRICT_MATHS\n";

    #[test]
    fn a_known_driver_pays_only_for_its_own_faults() {
        let nvidia = Quirks::of("NVIDIA Corporation", "NVIDIA H100/PCIe/SSE2", false);
        assert_eq!(
            nvidia.defines(),
            "#define SETTLE_NEGATIONS\n#define RS_SCALE_DIVISORS\n"
        );
        assert_eq!(nvidia.loop_limit, None);
        let llvmpipe = Quirks::of("Mesa/X.org", "llvmpipe (LLVM 15.0.6, 256 bits)", true);
        assert_eq!(llvmpipe.defines(), "");
        assert_eq!(llvmpipe.loop_limit, Some(65_535));
    }

    #[test]
    fn any_other_may_take_every_freedom() {
        for (vendor, renderer) in [
            ("Broadcom", "V3D 7.1"),
            ("Mesa", "Mali-T860 (Panfrost)"),
            ("", ""),
        ] {
            assert_eq!(Quirks::of(vendor, renderer, false).defines(), FREEDOMS);
        }
    }

    #[test]
    fn some_are_not_believed_when_they_offer_to_tell_of_resets() {
        let kills_silently = |vendor, renderer| Quirks::of(vendor, renderer, false).kills_silently;
        assert!(kills_silently("Mesa", "NV134"));
        assert!(kills_silently("Mesa", "Mali-G52 (Panfrost)"));
        assert!(kills_silently("Google Inc.", "ANGLE (Broadcom, V3D 4.2)"));
        assert!(!kills_silently(
            "NVIDIA Corporation",
            "NVIDIA H100/PCIe/SSE2"
        ));
        assert!(!kills_silently("freedreno", "FD630"));
    }

    #[test]
    fn a_layer_over_a_known_driver_has_its_faults_and_every_freedom() {
        let angle = Quirks::of("Google Inc. (NVIDIA)", "ANGLE (NVIDIA, Vulkan 1.3)", false);
        assert!(angle.misplaces_negations && angle.defines().ends_with(FREEDOMS));
        let zink = Quirks::of("Mesa", "zink (llvmpipe (LLVM 15.0.6, 256 bits))", true);
        assert!(zink.loop_limit.is_some() && zink.defines() == FREEDOMS);
    }
}
