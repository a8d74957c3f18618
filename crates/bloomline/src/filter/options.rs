//! The options of a filter whose kind is picked at run time.

use core::str::FromStr;
use core::time::Duration;

use super::{Builder, DynFilter, Plan};
use crate::{Ability, Clock, Error, FilterKind};

impl Builder<DynFilter> {
    /// Sets the kind; the default is blocked.
    ///
    /// ```
    /// use bloomline::{DynFilter, FilterKind};
    ///
    /// let plan = DynFilter::builder(1_000_000).kind(FilterKind::Compact).fpp(1e-4).plan()?;
    /// assert!(plan.bits_per_key() < 20.0);
    /// assert_eq!(plan.build()?.kind(), FilterKind::Compact);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn kind(mut self, kind: FilterKind) -> Self {
        self.options.kind = Some(kind);
        self
    }

    /// As a [`RotatingFilter`](crate::RotatingFilter)'s builder has it. Other kinds refuse any
    /// number but the default.
    pub fn buckets(mut self, buckets: u32) -> Self {
        (self.options.window.buckets, self.options.has_buckets) = (buckets, true);
        self
    }

    /// As a [`RotatingFilter`](crate::RotatingFilter)'s builder has it. Other kinds refuse it.
    pub fn window(mut self, window: Duration) -> Self {
        self.options.window.length = Some(window);
        self
    }

    /// As a [`RotatingFilter`](crate::RotatingFilter)'s builder has it. It needs a window.
    pub fn clock(mut self, clock: Clock) -> Self {
        self.options.window.clock = Some(clock);
        self
    }

    /// As a [`ScalableFilter`](crate::ScalableFilter)'s builder has it. Other kinds refuse it.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.options.growth.memory_limit = Some(bytes);
        self
    }

    /// Sets an option by the name of its method, from text such as a configuration file has.
    ///
    /// | Options | Value |
    /// |---|---|
    /// | `kind`, `key_type`, `clock` | A name |
    /// | `seed`, `layout`, `buckets`, `memory_limit` | A whole number |
    /// | `window` | Seconds, which may have a fraction. The default kind is then rotating, with 5 buckets, so that a key is gone by 1.25 times the window |
    /// | `ignore_case`, `trim`, `normalize`, `quick_integers` | `true` or `false` |
    ///
    /// ```
    /// let builder = bloomline::DynFilter::builder(1000).set("kind", "counting")?;
    /// assert!(builder.set("trim", "true")?.build()?.key_settings().trim);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::UnknownOption`], or [`Error::InvalidArgument`] for a value of another form.
    pub fn set(mut self, name: &str, value: &str) -> Result<Self, Error> {
        const WHOLE: &str = "a whole number from 0 to 2^64 - 1";

        Ok(match name {
            "kind" => self.kind(value.parse()?),
            "key_type" => self.key_type(value.parse()?),
            "clock" => self.clock(value.parse()?),
            "seed" => self.seed(parse("seed", WHOLE, value)?),
            "layout" => self.layout(parse("layout", "1 or 2", value)?),
            "buckets" => self.buckets(parse("buckets", "from 1 to 1024", value)?),
            "memory_limit" => self.memory_limit(parse("memory_limit", WHOLE, value)?),
            "window" => {
                let expected = "a number of seconds above 0";
                let window = Duration::try_from_secs_f64(parse("window", expected, value)?);
                self.options.kind.get_or_insert(FilterKind::Rotating);
                if !self.options.has_buckets {
                    self = self.buckets(5);
                }
                self.window(window.map_err(|_| Error::invalid("window", expected, value))?)
            }
            _ => {
                let mut flags = self.hasher.settings.flags_mut().into_iter();
                let (name, flag) = (flags.find(|(flag, _)| *flag == name))
                    .ok_or_else(|| Error::UnknownOption { name: name.into() })?;
                *flag = parse(name, "true or false", value)?;
                drop(flags);
                self
            }
        })
    }
}

impl Plan<DynFilter> {
    /// How many buckets its filters have, if they rotate.
    pub fn buckets(&self) -> Option<u32> {
        (self.kind().can(Ability::Expire)).then_some(self.options.window.buckets)
    }
}

fn parse<T: FromStr>(name: &'static str, expected: &'static str, text: &str) -> Result<T, Error> {
    (text.trim().to_ascii_lowercase().parse()).map_err(|_| Error::invalid(name, expected, text))
}
